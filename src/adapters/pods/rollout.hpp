#pragma once

#include "base/json.hpp"
#include "kube/resource.hpp"
#include "rotation/pod_state.hpp"

/// Reads the state of a Deployment, a StatefulSet or a DaemonSet.
namespace webhook_init::adapters {

/// Sets the fields that its spec and status show of a rollout.
rotation::WorkloadState rollout_of(const kube::ObjectRef& object, const json::value& workload);

bool controls_pod(const kube::ObjectRef& workload, const json::value& pod);
bool is_job_pod(const json::value& pod);

}  // namespace webhook_init::adapters
