#include "manifests/roles.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "base/yaml.hpp"
#include "manifests/chart_files.hpp"
#include "manifests/object_refs.hpp"
#include "manifests/policy_refs.hpp"

namespace webhook_init::manifests {
namespace {

using Verbs = std::set<std::string>;

/// The permissions point into it.
const json::value& rbac_rows() {
  static const json::value rows = parse_yaml(chart_files::rbac, "rbac.yaml", Scalars::text).front();
  return rows;
}

class Grants {
 public:
  explicit Grants(std::string_view command) : command_(command) {}

  /// For a row with no resource. An object with no name stands for all of its kind.
  void allow(std::string_view row, const kube::ObjectRef& object) {
    const std::vector<std::string> verbs =
        strings_at(rbac_rows().at(row), fmt::format("/verbs/{}", command_));
    if (verbs.empty()) return;
    const Resource resource(object.resource.group, object.resource.plural);
    namespaces_[object.ns][resource][object.name].insert(verbs.begin(), verbs.end());
  }

  void allow(std::string_view row, const std::string& ns, const std::string& name) {
    const json::value& rule = rbac_rows().at(row);
    allow(row, {{rule.at("apiGroup").as_string(), rule.at("resource").as_string(), {}}, ns, name});
  }

  std::vector<kube::Permission> permissions() const {
    std::vector<kube::Permission> all;
    for (const auto& [ns, resources] : namespaces_) {
      for (const auto& [resource, names] : resources) {
        for (const auto& [name, verbs] : names) {
          for (const std::string& verb : verbs)
            all.push_back({{{resource.first, resource.second, {}}, ns, name}, verb});
        }
      }
    }
    return all;
  }

  /// By namespace; the empty one is the cluster.
  std::map<std::string, json::array> rules() const {
    std::map<std::string, json::array> all;
    for (const auto& [ns, resources] : namespaces_) {
      for (const auto& [resource, names] : resources) append_rules(all[ns], resource, names);
    }
    return all;
  }

 private:
  using Resource = std::pair<std::string_view, std::string_view>;
  using VerbsByName = std::map<std::string, Verbs>;

  static void append_rules(json::array& rules, const Resource& resource, const VerbsByName& by_name) {
    const auto append = [&](const Verbs& verbs, const std::vector<std::string>& names) {
      json::object rule{{"apiGroups", json::array(1, json::string(resource.first))},
                        {"resources", json::array(1, json::string(resource.second))}};
      if (!names.empty()) rule["resourceNames"] = to_json(names);
      rule["verbs"] = json::array(verbs.begin(), verbs.end());
      if (!verbs.empty()) rules.push_back(std::move(rule));
    };
    const Verbs general = by_name.contains("") ? by_name.at("") : Verbs();
    append(general, {});
    std::map<Verbs, std::vector<std::string>> by_verbs;
    for (auto [name, verbs] : by_name) {
      std::erase_if(verbs, [&](const std::string& verb) { return general.contains(verb); });
      by_verbs[verbs].push_back(name);
    }
    for (const auto& [verbs, names] : by_verbs) append(verbs, names);
  }

  std::string_view command_;
  std::map<std::string, std::map<Resource, VerbsByName>> namespaces_;
};

void allow_every_kind(Grants& grants, std::string_view row) {
  for (const rotation::TargetKind& kind : rotation::target_kinds)
    grants.allow(row, object_of({kind.kind, {}}));
}

void allow_targets(Grants& grants, const rotation::TargetSpec& targets) {
  for (const rotation::TargetId& id : targets.named) grants.allow("target", object_of(id));
  for (const auto& [id, file] : targets.applied) grants.allow("appliedConfiguration", object_of(id));
  for (const rotation::TargetId& id : targets.remove) grants.allow("removedConfiguration", object_of(id));
  if (!targets.selector.empty()) allow_every_kind(grants, "selectedTargets");
}

void allow_certificate(Grants& grants, const rotation::Spec& spec) {
  if (spec.secret)
    grants.allow(spec.we_issue() ? "ownSecret" : "readSecret", spec.secret->id.ns, spec.secret->id.name);
  if (const auto* ca = std::get_if<rotation::CaIssuer>(&spec.issuer))
    grants.allow("readSecret", ca->secret.ns, ca->secret.name);
  if (const auto& password = spec.certificate.profile.keystore_password)
    grants.allow("readSecret", spec.secret->id.ns, split(*password, '/').front());
  if (spec.secret && !spec.replaced_certificate.empty())
    grants.allow("replacedCertificate", spec.secret->id.ns, spec.replaced_certificate);
  const std::vector<kube::ObjectRef> objects = cert_manager_objects(spec);
  for (const kube::ObjectRef& object : objects) {
    if (object.resource.kind == kube::issuers.kind) {
      grants.allow("issuer", object.ns, object.name);
      continue;
    }
    grants.allow(&object == &objects.back() ? "serverCertificate" : "caCertificate", object.ns, object.name);
    grants.allow("certificateSecret", object.ns, object.name);
  }
}

void allow_pods_and_service(Grants& grants, const rotation::Spec& spec) {
  const auto& [service, network_policy] = spec.expose;
  if (service) grants.allow("service", spec.ns, string_at(*service, "/metadata/name"));
  if (network_policy) grants.allow("networkPolicy", spec.ns, string_at(*network_policy, "/metadata/name"));
  for (const kube::ObjectRef& workload : workloads_of(spec)) grants.allow("workload", workload);
  if (spec.restarts()) grants.allow("ownNamespace", spec.ns, spec.ns);
  if (spec.secret && !spec.starts_pod()) grants.allow("repairs", "", "");
  if (!spec.touch_pods.empty()) grants.allow("touchedPods", spec.ns, "");
  if (!writes_revocations(spec) && spec.touch_pods.empty()) return;
  grants.allow("listedPods", spec.ns, "");
  grants.allow("listedServices", spec.ns, "");
}

void allow_revocations(Grants& grants, const rotation::Spec& spec) {
  if (!spec.secret) return;
  const kube::ObjectRef list = revocations_ref(spec.secret->id.ns);
  grants.allow("revocations", list);
  if (const auto* ca = std::get_if<rotation::CaIssuer>(&spec.issuer))
    grants.allow("revocations", revocations_ref(ca->secret.ns));
  if (writes_revocations(spec)) grants.allow("addedRevocations", list);
  allow_every_kind(grants, "listedTargets");
}

void allow_survey(Grants& grants, const rotation::Spec& spec) {
  if (spec.scope == rotation::Scope::ns) {
    grants.allow("listedSecrets", spec.ns, "");
    grants.allow("revocations", revocations_ref(spec.ns));
    allow_every_kind(grants, "target");
  } else if (spec.scope == rotation::Scope::cluster) {
    grants.allow("auditedRevocations", revocations_ref(""));
    grants.allow("auditedServices", "", "");
    allow_every_kind(grants, "selectedTargets");
  }
}

void allow_policies(Grants& grants, const rotation::Spec& spec) {
  if (!can_have_policies(spec)) return;
  for (const PolicyRole& role : policy_roles) {
    const PolicyRef ref = policy_ref(spec, role);
    grants.allow("policy", ref.policy);
    grants.allow("policy", ref.binding);
  }
}

Grants grants_for(std::span<const rotation::Spec> specs, std::string_view command) {
  Grants grants(command);
  for (const rotation::Spec& spec : specs) {
    allow_targets(grants, spec.targets);
    allow_certificate(grants, spec);
    allow_pods_and_service(grants, spec);
    allow_revocations(grants, spec);
    allow_survey(grants, spec);
    allow_policies(grants, spec);
    if (spec.storage() == rotation::Storage::secret) grants.allow("events", spec.secret->id.ns, "");
  }
  return grants;
}

}  // namespace

std::vector<kube::Permission> permissions(const rotation::Spec& spec, std::string_view command) {
  return grants_for({&spec, 1}, command).permissions();
}

std::vector<json::value> roles(std::span<const rotation::Spec> specs, std::string_view command,
                               const std::string& service_account) {
  const rotation::Spec& spec = specs.front();
  constexpr std::string_view version = "rbac.authorization.k8s.io/v1";
  const std::string name = fmt::format("webhook-init:{}:{}:{}", spec.ns, service_account, command);
  const json::object subject{{"kind", "ServiceAccount"}, {"name", service_account}, {"namespace", spec.ns}};
  std::vector<json::value> documents;
  for (const auto& [ns, rules] : grants_for(specs, command).rules()) {
    const std::string kind = ns.empty() ? "ClusterRole" : "Role";
    json::object metadata{{"name", name}};
    if (!ns.empty()) metadata["namespace"] = ns;
    const json::object role{{"apiGroup", "rbac.authorization.k8s.io"}, {"kind", kind}, {"name", name}};
    documents.emplace_back(
        json::object{{"apiVersion", version}, {"kind", kind}, {"metadata", metadata}, {"rules", rules}});
    documents.emplace_back(json::object{{"apiVersion", version},
                                        {"kind", kind + "Binding"},
                                        {"metadata", metadata},
                                        {"roleRef", role},
                                        {"subjects", json::array(1, subject)}});
  }
  return documents;
}

}  // namespace webhook_init::manifests
