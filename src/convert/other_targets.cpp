#include "convert/other_targets.hpp"

#include <algorithm>

namespace webhook_init::convert {
namespace {

constexpr std::string_view name_them = "with --validating, --mutating, --crd or --apiservice";

Replacement& server_of(const NamedTarget& target, std::vector<Replacement>& replacements) {
  std::vector<Replacement*> found;
  std::vector<std::string> names;
  const bool any_has_targets =
      std::ranges::any_of(replacements, [](const Replacement& each) { return !each.targets.empty(); });
  for (Replacement& each : replacements) {
    if (each.signs) continue;
    const rotation::NamespacedName& id = each.certificate->id;
    names.push_back(id.name);
    if (target.certificate.empty() ? !any_has_targets || !each.targets.empty()
                                   : target.certificate == id.name || target.certificate == id.text())
      found.push_back(&each);
  }
  if (found.size() == 1) return *found.front();
  throw UsageError(
      "say which Certificate the server of {0} presents, as in --{1} {2}=CERTIFICATE. The input has {3}",
      describe(target.id), rotation::target_kind(target.id.kind).flag, target.id.name,
      names.empty() ? "none" : join(names));
}

/// In a ConfigMap or a custom resource, from which the operator makes its webhooks.
void refuse_later_injection(const Object& object, const Inventory& inventory,
                            const std::vector<Replacement>& replacements) {
  each_string(object.value, [&](std::string_view text, const std::string& pointer) {
    // cainjector ignores the annotation on these objects themselves, and on their pods.
    if (pointer.starts_with("/metadata/") || pointer.starts_with("/spec/template/metadata/") ||
        !contains(pointer + std::string(text), "/inject-ca-from"))
      return;
    for (const Object& certificate : inventory.certificates) {
      const auto is_named = [&](const Replacement& each) {
        return each.has_targets_elsewhere() &&
               (each.certificate == &certificate || each.root == &certificate || each.signer == &certificate);
      };
      if (!has_word(text, certificate.id.text()) || std::ranges::any_of(replacements, is_named)) continue;
      refuse(object,
             "it holds an inject-ca-from for {}, for webhooks that are only created later. Name those {}",
             describe(certificate), name_them);
    }
  });
}

bool is_named_for_a_webhook(const Replacement& replacement) {
  const std::string words = fmt::format("{} {} {}", replacement.certificate->id.name, replacement.secret.name,
                                        join(replacement.names));
  return contains(words, "webhook") || contains(words, "admission");
}

}  // namespace

void add_named_targets(const std::vector<NamedTarget>& named, std::vector<Replacement>& replacements) {
  std::vector<Replacement*> servers;
  servers.reserve(named.size());
  for (const NamedTarget& target : named) servers.push_back(&server_of(target, replacements));
  for (std::size_t index = 0; index < named.size(); ++index)
    servers[index]->targets.emplace(named[index].id, nullptr);
}

void check_for_other_targets(const Inventory& inventory, const std::vector<Replacement>& replacements,
                             bool none, Notes& notes) {
  if (none) return;
  for (const Object& object : inventory.mentions) refuse_later_injection(object, inventory, replacements);
  const bool any_target =
      std::ranges::any_of(replacements, [](const Replacement& each) { return !each.targets.empty(); });
  for (const Replacement& each : replacements) {
    if (any_target || each.is_lasting_ca || !is_named_for_a_webhook(each)) continue;
    refuse(*each.certificate,
           "it is a webhook's, but no webhook in the input trusts it. If the operator creates them later, "
           "name them {}. "
           "Helm 3 hides hooks from a post-renderer, and Helm hides crds/. If nothing needs its CA from us, "
           "give "
           "--no-other-targets",
           name_them);
  }
  if (std::ranges::any_of(replacements, &Replacement::has_targets_elsewhere)) return;
  for (const Object& role : inventory.target_creators) {
    notes.push_back(Finding{
        reason::no_targets,
        fmt::format("the operator may create webhook configurations, CRDs or APIServices. If they need "
                    "cainjector, name them {}; if not, give --no-other-targets",
                    name_them)}
                        .about(describe(role)));
  }
}

}  // namespace webhook_init::convert
