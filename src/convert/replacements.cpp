#include "convert/replacements.hpp"

#include <algorithm>

namespace webhook_init::convert {
namespace {

constexpr std::string_view keep_cert_manager =
    "keep cert-manager, or choose the project's option for a self-signed issuer";

void check_issuer(const Object& issuer) {
  const json::object& spec = object_at(issuer.value, "/spec");
  if (spec.size() != 1) refuse(issuer, "its spec must hold one type of issuer");
  const std::string type(spec.begin()->key());
  if (type != "selfSigned" && type != "ca")
    refuse(issuer, "it is of the type {}, a source of trust that only cert-manager can use; {}", type,
           keep_cert_manager);
  for (const auto& field : object_at(spec.begin()->value(), "")) {
    if (field.key() != "secretName")
      refuse(issuer, "webhook-init has nothing like its field {}; remove it, or keep cert-manager",
             std::string_view(field.key()));
  }
}

/// Null for one of `self_signed`.
const Object* issuer_of(const Object& certificate, const Inventory& inventory,
                        const std::vector<std::string>& self_signed) {
  const std::string given_kind = string_at(certificate.value, "/spec/issuerRef/kind");
  const std::string kind = given_kind.empty() ? "Issuer" : given_kind;
  const std::string name = string_at(certificate.value, "/spec/issuerRef/name");
  const std::string group = string_at(certificate.value, "/spec/issuerRef/group");
  for (const Object& issuer : inventory.issuers) {
    if (issuer.kind == kind && issuer.id.name == name && (group.empty() || group == issuer.group) &&
        (kind == "ClusterIssuer" || issuer.id.ns == certificate.id.ns)) {
      return &issuer;
    }
  }
  if (std::ranges::count(self_signed, name) + std::ranges::count(self_signed, lower(kind) + '/' + name) > 0)
    return nullptr;
  refuse(certificate,
         "its issuer, {0} {1}, is not in the input, so someone chose that trust on purpose. If it is meant "
         "to be "
         "self-signed, give --self-signed {0}/{1}; otherwise {2}",
         kind, name, keep_cert_manager);
}

/// Null for a selfSigned issuer.
Replacement* signer_of(const Object& issuer, std::vector<Replacement>& all) {
  if (!object_at(issuer.value, "/spec").contains("ca")) return nullptr;
  const std::string secret = string_at(issuer.value, "/spec/ca/secretName");
  // A ClusterIssuer's Secret is in a namespace that only cert-manager's own flags name.
  const auto found = std::ranges::find_if(all, [&](const Replacement& each) {
    return each.secret.name == secret && (issuer.kind == "ClusterIssuer" || each.secret.ns == issuer.id.ns);
  });
  if (found != all.end()) return &*found;
  refuse(
      issuer,
      "no Certificate in the input makes its CA, the Secret {}, so someone chose that trust on purpose; {}",
      secret, keep_cert_manager);
}

/// As in the chart, it leaves room for a Job's suffix within 63 characters, and a CronJob's within 52.
std::string name_for(const Object& certificate) {
  constexpr std::size_t longest = 44;
  std::string name = certificate.id.name + "-webhook-init";
  if (name.size() <= longest) return name;
  const std::string start = name.substr(0, name.find_last_not_of("-.", longest - 10) + 1);
  return start + '-' + sha256(name).substr(0, 8);
}

Replacement replacement_for(const Object& certificate, const std::vector<Replacement>& earlier) {
  Replacement replacement{.certificate = &certificate,
                          .secret = {certificate.id.ns, string_at(certificate.value, "/spec/secretName")},
                          .name = name_for(certificate)};
  if (certificate.id.name.empty() || replacement.secret.name.empty())
    refuse(certificate, "it needs metadata.name and spec.secretName");
  for (const Replacement& other : earlier) {
    if (other.certificate->id == certificate.id) refuse(certificate, "it is in the input twice; remove one");
    if (other.secret == replacement.secret) {
      refuse(certificate, "{} writes the Secret {} too; give each its own Secret or namespace",
             describe(*other.certificate), other.secret.name);
    }
  }
  for (const std::string_view field : {"/spec/dnsNames", "/spec/ipAddresses"}) {
    for (const std::string& text : strings_at(certificate.value, field)) {
      const auto name = pki::canonical_name(text);
      if (!name) refuse(certificate, "\"{}\" is no DNS name or IP address; render the manifests first", text);
      pki::add_names(replacement.names, {*name});
    }
  }
  return replacement;
}

}  // namespace

int Replacement::last_wave() const {
  std::optional<int> last;
  for (const auto& [id, target] : targets) {
    if (target != nullptr) last = std::max(last, std::optional(target->sync_wave()));
  }
  return last.value_or(certificate->sync_wave());
}

bool Replacement::has_targets_elsewhere() const {
  return std::ranges::any_of(targets, [](const auto& target) { return target.second == nullptr; });
}

std::optional<int> Replacement::last_hook_weight() const {
  std::optional<int> last;
  for (const auto& [id, target] : targets) {
    if (target != nullptr && !target->annotation("helm.sh/hook").empty())
      last = std::max(last, std::optional(target->hook_weight()));
  }
  return last;
}

bool Replacement::has_post_sync_target() const {
  return std::ranges::any_of(targets, [](const auto& target) {
    return target.second != nullptr && contains(target.second->annotation(argo_hook_annotation), "PostSync");
  });
}

const Replacement& with_most_targets(const std::vector<Replacement>& replacements) {
  return *std::ranges::max_element(replacements, {},
                                   [](const Replacement& each) { return each.targets.size(); });
}

std::vector<Group> by_namespace(const std::vector<Replacement>& replacements) {
  std::vector<Group> groups;
  for (const Replacement& each : replacements) {
    const auto found =
        std::ranges::find(groups, each.secret.ns, [](const Group& group) { return group.main->secret.ns; });
    Group& group = found == groups.end() ? groups.emplace_back(Group{&each}) : *found;
    group.members.push_back(&each);
    if (each.targets.size() > group.main->targets.size()) group.main = &each;
  }
  return groups;
}

std::vector<Replacement> trace_issuers(const Inventory& inventory,
                                       const std::vector<std::string>& self_signed) {
  std::vector<Replacement> all;
  all.reserve(inventory.certificates.size());
  for (const Object& certificate : inventory.certificates)
    all.push_back(with_fields_of(certificate, [&] { return replacement_for(certificate, all); }));
  for (const Object& issuer : inventory.issuers) {
    with_fields_of(issuer, [&] { check_issuer(issuer); });
    if (Replacement* signer = signer_of(issuer, all)) signer->signs = true;
  }
  for (Replacement& replacement : all) {
    const Replacement* link = &replacement;
    for (std::size_t length = 0; link != nullptr; ++length) {
      if (length == all.size())
        refuse(*replacement.certificate, "its issuers form a loop; one must be selfSigned");
      replacement.root = link->certificate;
      const Object* issuer = with_fields_of(
          *link->certificate, [&] { return issuer_of(*link->certificate, inventory, self_signed); });
      link = issuer == nullptr ? nullptr : signer_of(*issuer, all);
      if (length == 0 && link != nullptr) replacement.signer = link->certificate;
    }
  }
  return all;
}

}  // namespace webhook_init::convert
