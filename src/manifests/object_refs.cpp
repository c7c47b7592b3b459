#include "manifests/object_refs.hpp"

#include <algorithm>

namespace webhook_init::manifests {

kube::ObjectRef object_of(const rotation::TargetId& id) {
  const rotation::TargetKind& kind = rotation::target_kind(id.kind);
  return {{kind.api_group, kind.resource, kind.name}, {}, id.name};
}

kube::ObjectRef object_of(const rotation::Workload& id, const std::string& ns) {
  return {*std::ranges::find(kube::workloads, id.kind, &kube::Resource::kind), ns, id.name};
}

kube::ObjectRef secret_ref(const rotation::NamespacedName& id) { return {kube::secrets, id.ns, id.name}; }

kube::ObjectRef revocations_ref(const std::string& ns) {
  return {kube::config_maps, ns, std::string(rotation::revocations_name)};
}

bool writes_revocations(const rotation::Spec& spec) {
  return spec.secret && (spec.revoke || spec.restarts());
}

kube::ObjectRef named_in(const kube::Resource& resource, const json::value& manifest) {
  return {resource, string_at(manifest, "/metadata/namespace"), string_at(manifest, "/metadata/name")};
}

std::vector<kube::ObjectRef> workloads_of(const rotation::Spec& spec) {
  std::vector<kube::ObjectRef> objects;
  objects.reserve(spec.restart.size());
  for (const rotation::Workload& id : spec.restart) objects.push_back(object_of(id, spec.ns));
  return objects;
}

std::vector<kube::ObjectRef> cert_manager_objects(const rotation::Spec& spec) {
  const auto* issuer = std::get_if<rotation::CertManagerIssuer>(&spec.issuer);
  if (issuer == nullptr || !spec.secret) return {};
  const auto object = [&id = spec.secret->id](const kube::Resource& resource, std::string_view suffix) {
    return kube::ObjectRef{resource, id.ns, id.name + std::string(suffix)};
  };
  if (issuer->ref) return {object(kube::certificates, "")};
  return {object(kube::issuers, self_signed_suffix), object(kube::certificates, ca_suffix),
          object(kube::issuers, ca_suffix), object(kube::certificates, "")};
}

rotation::TargetIds removable_configurations(const rotation::Spec& spec) {
  rotation::TargetIds ids = spec.targets.remove;
  for (const auto& [id, file] : spec.targets.applied) ids.insert(id);
  return ids;
}

std::vector<kube::ObjectRef> removable_objects(const rotation::Spec& spec) {
  std::vector<kube::ObjectRef> objects;
  if (spec.expose.service) objects.push_back(named_in(kube::services, *spec.expose.service));
  if (spec.expose.network_policy)
    objects.push_back(named_in(kube::network_policies, *spec.expose.network_policy));
  // A Certificate goes before its Secret, which cert-manager would make anew.
  const std::vector<kube::ObjectRef> made = cert_manager_objects(spec);
  objects.insert(objects.end(), made.rbegin(), made.rend());
  for (const kube::ObjectRef& object : made) {
    if (object.resource.kind == kube::certificates.kind)
      objects.push_back({kube::secrets, object.ns, object.name});
  }
  if (spec.secret && spec.we_issue()) objects.push_back(secret_ref(spec.secret->id));
  return objects;
}

}  // namespace webhook_init::manifests
