#include "manifests/admission_policies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/yaml.hpp"
#include "manifests/chart_files.hpp"
#include "manifests/object_refs.hpp"

namespace webhook_init::manifests {
namespace {

using Objects = std::vector<kube::ObjectRef>;

json::array sorted_array(const std::vector<std::string>& items) {
  const std::set<std::string> distinct(items.begin(), items.end());
  return to_json(std::vector(distinct.begin(), distinct.end()));
}

json::array keys_of(const StringMap& map) {
  json::array keys;
  for (const auto& [key, value] : map) keys.emplace_back(key);
  return keys;
}

/// Labels can be lost with the caBundle, so for a selector the policies look at every object of these kinds.
Objects target_objects(const rotation::TargetSpec& targets) {
  Objects objects;
  for (const rotation::TargetId& id : targets.named) objects.push_back(object_of(id));
  if (targets.selector.empty()) return objects;
  for (const rotation::TargetKind& row : rotation::target_kinds) objects.push_back(object_of({row.kind, {}}));
  return objects;
}

Objects written_objects(const rotation::Spec& spec) {
  Objects objects = target_objects(spec.targets);
  if (spec.secret && spec.we_issue()) objects.push_back(secret_ref(spec.secret->id));
  if (writes_revocations(spec)) objects.push_back(revocations_ref(spec.secret->id.ns));
  std::ranges::move(cert_manager_objects(spec), std::back_inserter(objects));
  std::ranges::move(workloads_of(spec), std::back_inserter(objects));
  if (!spec.touch_pods.empty()) objects.push_back({kube::pods, spec.ns, {}});
  if (spec.expose.service) objects.push_back(named_in(kube::services, *spec.expose.service));
  if (spec.expose.network_policy)
    objects.push_back(named_in(kube::network_policies, *spec.expose.network_policy));
  return objects;
}

/// An object with no name stands for all of its kind.
json::object match_constraints(const Objects& objects, const json::array& operations) {
  std::map<std::pair<std::string_view, std::string_view>, std::vector<std::string>> names;
  std::vector<std::string> namespaces;
  for (const kube::ObjectRef& object : objects) {
    names[{object.resource.group, object.resource.plural}].push_back(object.name);
    if (!object.ns.empty()) namespaces.push_back(object.ns);
  }
  json::array rules;
  for (const auto& [resource, listed] : names) {
    json::object rule{{"apiGroups", json::array(1, json::string(resource.first))},
                      {"apiVersions", json::array(1, "v1")},
                      {"operations", operations},
                      {"resources", json::array(1, json::string(resource.second))}};
    if (std::ranges::count(listed, "") == 0) rule["resourceNames"] = sorted_array(listed);
    rules.push_back(std::move(rule));
  }
  json::object constraints{{"resourceRules", std::move(rules)}};
  if (namespaces.empty()) return constraints;
  const json::object term{
      {"key", "kubernetes.io/metadata.name"}, {"operator", "In"}, {"values", sorted_array(namespaces)}};
  constraints["namespaceSelector"] = json::object{{"matchExpressions", json::array(1, term)}};
  return constraints;
}

/// Its part of policies.yaml.
const json::value& source_of(const PolicyRole& role) {
  static const json::value all = parse_yaml(chart_files::policies, "policies.yaml", Scalars::typed).front();
  return all.at(role.mutating ? role.name : "guard");
}

struct PolicyParts {
  PolicyRole role;
  PolicyRef ref;
  Objects objects;
  json::object inputs;
  /// More fields for the policy's spec, and for the binding's.
  json::object policy_fields;
  json::object binding_fields;
};

json::value policy_document(const kube::ObjectRef& object, json::object spec) {
  return json::object{{"apiVersion", object.resource.api_version()},
                      {"kind", object.resource.kind},
                      {"metadata", json::object{{"name", object.name}}},
                      {"spec", std::move(spec)}};
}

std::vector<json::value> policy_and_binding(const PolicyParts& parts) {
  if (parts.objects.empty()) return {};
  const json::value& source = source_of(parts.role);
  json::array variables;
  for (const auto& [name, fallback] : object_at(source, "/inputs")) {
    const json::value* given = parts.inputs.if_contains(name);
    variables.push_back(
        {{"name", name}, {"expression", json::serialize(given == nullptr ? fallback : *given)}});
  }
  const json::array& derived = array_at(source, "/spec/variables");
  variables.insert(variables.end(), derived.begin(), derived.end());

  json::object spec{{"matchConstraints", match_constraints(parts.objects, array_at(source, "/operations"))}};
  spec.insert(parts.policy_fields.begin(), parts.policy_fields.end());
  spec.insert(object_at(source, "/spec").begin(), object_at(source, "/spec").end());
  spec["variables"] = std::move(variables);
  json::object binding{{"policyName", parts.ref.policy.name}};
  binding.insert(parts.binding_fields.begin(), parts.binding_fields.end());
  return {policy_document(parts.ref.policy, std::move(spec)),
          policy_document(parts.ref.binding, std::move(binding))};
}

void add_install_inputs(const rotation::Spec& spec, json::object& inputs) {
  std::vector<std::string> applied;
  std::vector<std::string> hosts;
  for (const auto& [id, file] : spec.targets.applied) {
    applied.push_back(fmt::format("{}/{}", rotation::target_kind(id.kind).name, id.name));
    for (const rotation::ClientConfig& config : rotation::client_configs_of(id.kind, file))
      hosts.push_back(config.host);
  }
  std::vector<std::string> converted;
  for (const rotation::TargetId& id : spec.targets.named) {
    if (spec.targets.conversion && id.kind == rotation::Kind::crd) converted.push_back(id.name);
  }
  inputs["applied"] = sorted_array(applied);
  inputs["appliedHosts"] = sorted_array(hosts);
  inputs["convertedCrds"] = sorted_array(converted);
  if (spec.expose.service) inputs["podLabels"] = object_at(*spec.expose.service, "/spec/selector");
}

void add_issuer_inputs(const rotation::Spec& spec, json::object& inputs) {
  if (spec.secret && spec.we_issue()) {
    inputs["adopts"] = spec.adopt || !spec.replaced_certificate.empty();
    inputs["secretLabels"] = keys_of(spec.secret->labels);
    inputs["secretAnnotations"] = keys_of(spec.secret->annotations);
  }
  const auto* cert_manager = std::get_if<rotation::CertManagerIssuer>(&spec.issuer);
  if (cert_manager == nullptr) return;
  std::vector<std::string> issuers;
  if (cert_manager->ref) issuers.push_back(cert_manager->ref->kind + '/' + cert_manager->ref->name);
  for (const kube::ObjectRef& object : cert_manager_objects(spec)) {
    if (object.resource.kind == kube::issuers.kind) issuers.push_back("Issuer/" + object.name);
  }
  inputs["injectCaFrom"] = spec.secret_id();
  inputs["issuers"] = sorted_array(issuers);
}

void merge_inputs(json::object& inputs, const json::object& more) {
  for (const auto& [name, value] : more) {
    const auto [input, is_new] = inputs.emplace(name, value);
    if (is_new || !value.is_array()) continue;
    std::vector<std::string> items = strings_at(input->value(), "");
    std::ranges::move(strings_at(value, ""), std::back_inserter(items));
    input->value() = sorted_array(items);
  }
}

/// As in a conversion with several Certificates, whose hosts it then lists too.
bool guards_other_secrets(const json::value& policy) {
  return std::ranges::any_of(array_at(policy, "/spec/matchConstraints/resourceRules"),
                             [](const json::value& rule) {
                               return string_at(rule, "/resources/0") == kube::secrets.plural &&
                                      array_at(rule, "/resourceNames").size() > 1;
                             });
}

bool matches(const json::value& policy, const rotation::TargetId& id) {
  return std::ranges::any_of(
      array_at(policy, "/spec/matchConstraints/resourceRules"), [&](const json::value& rule) {
        const std::vector<std::string> names = strings_at(rule, "/resourceNames");
        return std::ranges::count(strings_at(rule, "/resources"), rotation::target_kind(id.kind).resource) >
                   0 &&
               (names.empty() || std::ranges::count(names, id.name) > 0);
      });
}

/// Empty if someone has replaced the list with other CEL.
pki::Names hosts_in(const json::array& variables) {
  for (const json::value& variable : variables) {
    if (string_at(variable, "/name") != "hosts") continue;
    try {
      return strings_at(parse_json(string_at(variable, "/expression"), "hosts"), "");
    } catch (const Error&) {
      break;
    }
  }
  return {};
}

/// A Service's shorter and longer names count as that Service: another issuer's certificate may lack them.
bool is_served(const std::string& host, const pki::Names& names) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    return name == host ||
           (name.ends_with(".svc") && (name.starts_with(host + '.') || host.starts_with(name + '.')));
  });
}

}  // namespace

std::vector<json::value> keep(const rotation::Spec& spec, std::string_view version) {
  return policy_and_binding({.role = keep_policy,
                             .ref = policy_ref(spec, keep_policy, version),
                             .objects = target_objects(spec.targets),
                             .inputs = {{"hosts", sorted_array(spec.certificate.names)}}});
}

std::vector<json::value> keep_from_secret(const rotation::Spec& spec, std::string_view version) {
  if (!spec.secret) return {};
  const std::string& ca_key = spec.secret->key_names.ca_bundle;
  const json::object secret{{"name", spec.secret->id.name},
                            {"namespace", spec.secret->id.ns},
                            {"parameterNotFoundAction", "Allow"}};
  return policy_and_binding(
      {.role = keep_from_secret_policy,
       .ref = policy_ref(spec, keep_from_secret_policy, version),
       .objects = target_objects(spec.targets),
       .inputs = {{"caKey", ca_key.empty() ? rotation::standard_key_names.ca_bundle : ca_key},
                  {"hosts", sorted_array(spec.certificate.names)},
                  {"weIssue", spec.we_issue()}},
       .binding_fields = {{"paramRef", secret}}});
}

std::vector<json::value> guard(std::span<const rotation::Spec> specs, const std::string& service_account) {
  json::object inputs;
  Objects objects;
  for (const rotation::Spec& each : specs) {
    json::object own{{"hosts", sorted_array(each.certificate.names)}};
    add_install_inputs(each, own);
    add_issuer_inputs(each, own);
    merge_inputs(inputs, own);
    std::ranges::move(written_objects(each), std::back_inserter(objects));
  }
  const rotation::Spec& spec = specs.front();
  const json::string user(fmt::format("system:serviceaccount:{}:{}", spec.ns, service_account));
  const json::object condition{{"name", "account"},
                               {"expression", "request.userInfo.username == " + json::serialize(user)}};
  const PolicyRole& role = spec.is_refresh() ? guard_refresh_policy : guard_run_policy;
  return policy_and_binding({.role = role,
                             .ref = policy_ref(spec, role),
                             .objects = std::move(objects),
                             .inputs = std::move(inputs),
                             .policy_fields = {{"matchConditions", json::array(1, condition)}},
                             .binding_fields = {{"validationActions", json::array(1, "Deny")}}});
}

std::vector<std::string> unguarded(const rotation::Spec& spec) {
  std::vector<std::string> gaps;
  gaps.reserve(spec.targets.applied.size());
  for (const auto& [id, file] : spec.targets.applied)
    gaps.push_back("the rules, selectors, failure policies, labels and annotations of " + describe(id));
  if (spec.targets.conversion) gaps.emplace_back("the path and port in the conversion of each --crd");
  for (const rotation::TargetId& id : spec.targets.remove) gaps.push_back("the deletion of " + describe(id));
  if (spec.expose.service) gaps.emplace_back("the ports of the Service");
  if (spec.expose.network_policy)
    gaps.emplace_back("the traffic that the NetworkPolicy admits to the webhook's pods");
  if (spec.storage() == rotation::Storage::cert_manager)
    gaps.emplace_back("the subject, usages, lifetime, key and secretTemplate of the Certificates");
  return gaps;
}

bool is_up_to_date(const json::value& policy, const PolicyRole& role, const rotation::Spec& spec) {
  const json::array& variables = array_at(policy, "/spec/variables");
  const pki::Names hosts = hosts_in(variables);
  const pki::Names& names = spec.certificate.names;
  const auto is_in = [](const auto& list) {
    return [&list](const auto& item) { return std::ranges::find(list, item) != list.end(); };
  };
  return std::ranges::all_of(array_at(source_of(role), "/spec/variables"), is_in(variables)) &&
         std::ranges::all_of(spec.targets.named,
                             [&](const rotation::TargetId& id) { return matches(policy, id); }) &&
         std::ranges::all_of(names, is_in(hosts)) &&
         (guards_other_secrets(policy) ||
          std::ranges::all_of(hosts, [&](const std::string& host) { return is_served(host, names); }));
}

}  // namespace webhook_init::manifests
