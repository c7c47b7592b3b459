#include "adapters/pods/rollout.hpp"

#include <cmath>

#include "base/error.hpp"

namespace webhook_init::adapters {
namespace {

std::int64_t count(const json::value& workload, std::string_view pointer) {
  return integer_at(workload, pointer).value_or(0);
}

struct PodCounts {
  std::int64_t wanted;
  std::int64_t existing;
  std::int64_t updated;
  std::int64_t available;
};

PodCounts pods_of(const kube::ObjectRef& object, const json::value& workload) {
  if (object.resource.kind == kube::daemon_sets.kind) {
    const std::int64_t wanted = count(workload, "/status/desiredNumberScheduled");
    return {wanted, wanted, count(workload, "/status/updatedNumberScheduled"),
            count(workload, "/status/numberAvailable")};
  }
  const bool stateful = object.resource.kind == kube::stateful_sets.kind;
  return {count(workload, "/spec/replicas"), count(workload, "/status/replicas"),
          count(workload, "/status/updatedReplicas"),
          count(workload, stateful ? "/status/readyReplicas" : "/status/availableReplicas")};
}

/// Empty if it has none.
json::value controller_of(const json::value& pod) {
  for (const json::value& owner : array_at(pod, "/metadata/ownerReferences")) {
    if (flag_at(owner, "/controller")) return owner;
  }
  return json::object();
}

bool is_observed(const json::value& workload) {
  return count(workload, "/status/observedGeneration") >= count(workload, "/metadata/generation");
}

std::optional<Error> why_unrollable(const std::string& name, const json::value& workload) {
  if (flag_at(workload, "/spec/paused")) {
    return Error(reason::workload_unusable, "{}: it is paused", name)
        .with_remedy("Resume it with `kubectl rollout resume`");
  }
  if (string_at(workload, "/spec/updateStrategy/type") != "OnDelete" &&
      count(workload, "/spec/updateStrategy/rollingUpdate/partition") == 0)
    return std::nullopt;
  return Error(reason::workload_unusable, "{}: its updateStrategy leaves old pods running", name)
      .with_remedy("Use a RollingUpdate with no partition, or drop --restart and delete the pods yourself");
}

/// A number, or a percentage of `wanted`.
double pod_count(const json::value& workload, std::string_view pointer, std::int64_t wanted) {
  const json::value* value = find_at(workload, pointer);
  if (value == nullptr || !value->is_string()) return static_cast<double>(count(workload, pointer));
  return std::strtod(value->get_string().c_str(), nullptr) * static_cast<double>(wanted) / 100;
}

bool may_stop_all_pods(const kube::ObjectRef& object, const json::value& workload, std::int64_t wanted) {
  if (string_at(workload, "/spec/strategy/type") == "Recreate") return true;
  const bool is_deployment = object.resource.kind == kube::deployments.kind;
  const std::string strategy =
      fmt::format("/spec/{}/rollingUpdate/", is_deployment ? "strategy" : "updateStrategy");
  const double unavailable = pod_count(workload, strategy + "maxUnavailable", wanted);
  // Each controller rounds in its own way, and takes one pod at a time if it may add none.
  const double at_once = std::max(is_deployment ? std::floor(unavailable) : std::ceil(unavailable),
                                  pod_count(workload, strategy + "maxSurge", wanted) > 0 ? 0. : 1.);
  return at_once >= static_cast<double>(wanted);
}

std::optional<Error> why_stalled(const std::string& name, const json::value& workload) {
  for (const json::value& condition : array_at(workload, "/status/conditions")) {
    if (!is_observed(workload) || string_at(condition, "/reason") != "ProgressDeadlineExceeded") continue;
    return Error(reason::rollout_stalled, "{}: its rollout has stalled ({}); the old trust stays", name,
                 string_at(condition, "/message"))
        .with_remedy("Fix the new pods and run this again");
  }
  return std::nullopt;
}

std::string why_unfinished(const PodCounts& pods) {
  if (pods.updated < pods.wanted) return fmt::format("{} of {} pods are updated", pods.updated, pods.wanted);
  if (pods.existing > pods.updated) return fmt::format("old pods left: {}", pods.existing - pods.updated);
  if (pods.available < pods.wanted)
    return fmt::format("{} of {} pods are available", pods.available, pods.wanted);
  return {};
}

}  // namespace

rotation::WorkloadState rollout_of(const kube::ObjectRef& object, const json::value& workload) {
  const PodCounts pods = pods_of(object, workload);
  return {
      .pod_labels = string_map_at(workload, "/spec/template/metadata/labels"),
      .may_stop_all_pods = may_stop_all_pods(object, workload, pods.wanted),
      .unrollable = why_unrollable(describe(object), workload),
      .stalled = why_stalled(describe(object), workload),
      .unfinished = is_observed(workload) ? why_unfinished(pods) : "its controller has not seen the change",
      .has_only_new_pods = is_observed(workload) && pods.updated >= pods.existing,
      .existing_pods = pods.existing};
}

bool controls_pod(const kube::ObjectRef& workload, const json::value& pod) {
  const json::value owner = controller_of(pod);
  const std::string kind = string_at(owner, "/kind");
  const std::string name = string_at(owner, "/name");
  if (workload.resource.kind != kube::deployments.kind)
    return kind == workload.resource.kind && name == workload.name;
  // A ReplicaSet is named after its Deployment, cut short if need be, then a dash and a hash.
  const std::string stem = name.substr(0, name.rfind('-'));
  constexpr std::size_t cut_from = 240;
  return kind == "ReplicaSet" &&
         (stem == workload.name || (stem.size() >= cut_from && workload.name.starts_with(stem)));
}

bool is_job_pod(const json::value& pod) { return string_at(controller_of(pod), "/kind") == kube::jobs.kind; }

}  // namespace webhook_init::adapters
