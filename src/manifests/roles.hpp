#pragma once

#include <span>
#include <string>
#include <vector>

#include "kube/resource.hpp"
#include "rotation/spec.hpp"

namespace webhook_init::manifests {

/// The least Roles and ClusterRole that `command` needs, each with its binding to a ServiceAccount in the
/// namespace of the Specs. The verbs come from the chart's files/rbac.yaml.
std::vector<json::value> roles(std::span<const rotation::Spec> specs, std::string_view command,
                               const std::string& service_account);

/// The same, one verb and object at a time.
std::vector<kube::Permission> permissions(const rotation::Spec& spec, std::string_view command);

}  // namespace webhook_init::manifests
