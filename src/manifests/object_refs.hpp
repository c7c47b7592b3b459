#pragma once

#include <vector>

#include "kube/resource.hpp"
#include "rotation/spec.hpp"

/// The objects in the cluster that a Spec names.
namespace webhook_init::manifests {

kube::ObjectRef object_of(const rotation::TargetId& id);
kube::ObjectRef object_of(const rotation::Workload& id, const std::string& ns);
kube::ObjectRef secret_ref(const rotation::NamespacedName& id);
/// The ConfigMap that lists the revoked CAs of the Secrets in this namespace.
kube::ObjectRef revocations_ref(const std::string& ns);
/// Whether these flags may add to it.
bool writes_revocations(const rotation::Spec& spec);
kube::ObjectRef named_in(const kube::Resource& resource, const json::value& manifest);

/// Those of --restart.
std::vector<kube::ObjectRef> workloads_of(const rotation::Spec& spec);

// What follows the Secret's name in the names of the objects that make our CA in cert-manager.
inline constexpr std::string_view self_signed_suffix = "-selfsigned";
inline constexpr std::string_view ca_suffix = "-ca";

/// Each comes before those that depend on it, and the last is the server's Certificate. Empty for other
/// issuers.
std::vector<kube::ObjectRef> cert_manager_objects(const rotation::Spec& spec);

/// What `uninstall` deletes if it is ours: these first, and then the others in order.
rotation::TargetIds removable_configurations(const rotation::Spec& spec);
std::vector<kube::ObjectRef> removable_objects(const rotation::Spec& spec);

}  // namespace webhook_init::manifests
