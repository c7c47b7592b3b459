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
  if (found.size() == 1) {
    if (std::ranges::all_of(found.front()->names,
                            [](const std::string& name) { return name.starts_with('*'); }))
      refuse(*found.front()->certificate,
             "it lists no name that {} could call, and a wildcard claims no target; add its Service's name",
             describe(target.id));
    return *found.front();
  }
  throw UsageError(
      "say which Certificate the server of {0} presents, as in --{1} {2}=CERTIFICATE. The input has {3}",
      describe(target.id), rotation::target_kind(target.id.kind).flag, target.id.name,
      names.empty() ? "none" : join(names));
}

/// The kinds of target that a text is the manifest of, or that its place in a custom resource is named for.
std::vector<rotation::TargetKind> kinds_shown(std::string_view text, const std::string& pointer) {
  std::vector<rotation::TargetKind> kinds;
  std::ranges::copy_if(rotation::target_kinds, std::back_inserter(kinds),
                       [&](const rotation::TargetKind& kind) {
                         return contains(text, fmt::format("kind: {}", kind.name)) ||
                                (kind.has_webhooks && contains(lower(pointer), kind.flag));
                       });
  return kinds;
}

/// Of this kind, or with null of any.
bool has_named_target(const Object& certificate, const rotation::TargetKind* kind,
                      const std::vector<Replacement>& all) {
  return std::ranges::any_of(all, [&](const Replacement& each) {
    return (each.certificate == &certificate || each.root == &certificate || each.signer == &certificate) &&
           std::ranges::any_of(each.targets, [&](const auto& target) {
             return target.second == nullptr && (kind == nullptr || target.first.kind == kind->kind);
           });
  });
}

/// In a ConfigMap or a custom resource, from which the operator makes its targets.
void refuse_later_injection(const Object& object, const Object& certificate,
                            const std::vector<Replacement>& all) {
  each_string(object.value, [&](std::string_view text, const std::string& pointer) {
    // cainjector ignores the annotation on these objects themselves, and on their pods.
    if (pointer.starts_with("/metadata/") || pointer.starts_with("/spec/template/metadata/") ||
        !contains(pointer + std::string(text), "/inject-ca-from") || !has_word(text, certificate.id.text()))
      return;
    const std::vector<rotation::TargetKind> kinds = kinds_shown(text, pointer);
    if (kinds.empty() && !has_named_target(certificate, nullptr, all)) {
      refuse(object,
             "it holds an inject-ca-from for {}, for webhooks that are only created later. Name those {}",
             describe(certificate), name_them);
    }
    for (const rotation::TargetKind& kind : kinds) {
      // Projects annotate every CRD, whether it converts or not.
      if ((kind.kind == rotation::Kind::crd && !contains(text, "clientConfig")) ||
          has_named_target(certificate, &kind, all))
        continue;
      refuse(object, "its {} asks for the CA of {}, for a {} that is only created later. Name each with --{}",
             pointer, describe(certificate), kind.name, kind.flag);
    }
  });
}

bool is_named_for_a_webhook(const Replacement& replacement) {
  const std::string words = fmt::format("{} {} {}", replacement.certificate->id.name, replacement.secret.name,
                                        join(replacement.names));
  return contains(words, "webhook") || contains(words, "admission") || contains(words, "injector");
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
  for (const Object& object : inventory.mentions) {
    for (const Object& certificate : inventory.certificates)
      refuse_later_injection(object, certificate, replacements);
  }
  const bool input_has_targets = std::ranges::any_of(replacements, [](const Replacement& each) {
    return std::ranges::any_of(each.targets, [](const auto& target) { return target.second != nullptr; });
  });
  for (const Replacement& each : replacements) {
    if (input_has_targets || !each.targets.empty() || each.signs || each.names.empty() ||
        !is_named_for_a_webhook(each))
      continue;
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
