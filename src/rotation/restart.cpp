#include "rotation/restart.hpp"

#include <algorithm>

#include "rotation/pod_evidence.hpp"

namespace webhook_init::rotation {
namespace {

PodRefs pods_of(const WorkloadState& workload, const State& state) {
  PodRefs pods;
  for (const PodState& pod : state.pods->pods) {
    if (pod.workload == workload.id) pods.push_back(&pod);
  }
  return pods;
}

bool is_stamped(const WorkloadState& workload, const State& state) {
  return workload.pod_template.stamp.fingerprint == state.stored.current.fingerprint();
}

bool is_up_to_date(const WorkloadState& workload, const State& state, const Spec& spec) {
  if (is_stamped(workload, state) && workload.has_only_new_pods) return true;
  if (state.pods->detail == PodDetail::workloads || state.pods->pods_unreadable) return false;
  const PodRefs pods = pods_of(workload, state);
  return std::ssize(pods) >= workload.existing_pods && std::ranges::all_of(pods, [&](const PodState* pod) {
           return has_current_certificate(*pod, state, spec);
         });
}

PodRefs unproven_pods(const WorkloadState& workload, const State& state, const Spec& spec) {
  PodRefs pods = pods_of(workload, state);
  std::erase_if(pods, [&](const PodState* pod) { return has_proof(*pod, state, spec); });
  return pods;
}

std::optional<Step> begin_rollout(const WorkloadState& workload, const State& state, const Spec& spec,
                                  bool for_proof) {
  const Stamp& stamp = workload.pod_template.stamp;
  // A pod of an earlier template is being replaced already.
  const auto stays = [&](const PodState* pod) {
    return !pod->terminating && (pod->stamp == stamp || !is_stamped(workload, state));
  };
  const bool needs_new_pods = for_proof && std::ranges::any_of(unproven_pods(workload, state, spec), stays);
  if (!needs_new_pods && (is_stamped(workload, state) || is_up_to_date(workload, state, spec))) return {};
  if (workload.unrollable) throw *workload.unrollable;
  if (!for_proof) return Restart{workload, {state.stored.current.fingerprint(), stamp.restarted_at}};
  // Pods that are created sooner would have no proof either.
  const Time earliest = proof_time(state, spec) + std::chrono::seconds(1);
  const std::string now = format_time(state.now);
  if (state.now < earliest || stamp.restarted_at == now)
    return Sleep{std::max<Duration>(earliest - state.now, std::chrono::seconds(1))};
  return Restart{workload, {state.stored.current.fingerprint(), now}};
}

std::optional<Step> await_rollout(const WorkloadState& workload, const State& state, const Spec& spec,
                                  const Progress& progress, bool for_proof) {
  const PodRefs old = for_proof ? unproven_pods(workload, state, spec) : PodRefs();
  if (old.empty() && !progress.rolling.contains(workload.id) && is_up_to_date(workload, state, spec))
    return {};
  if (old.empty() && workload.unfinished.empty()) return {};
  if (workload.unrollable) throw *workload.unrollable;
  if (workload.stalled) throw *workload.stalled;
  const std::string lack =
      !workload.unfinished.empty()
          ? workload.unfinished
          : fmt::format("{} still there, such as {}", counted(old.size(), "old pod"), old.front()->name);
  return AwaitPods{fmt::format("the rollout of {} ({}); the old trust stays until then",
                               describe(workload.id, spec.ns), lack),
                   workload.id};
}

}  // namespace

std::optional<Step> read_pods(PodDetail detail, const State& state, const Spec& spec) {
  if (!state.pods || state.pods->detail < detail) return ReadPods{detail};
  if (detail < PodDetail::services || state.pods->probed) return {};
  auto addresses = pods_to_probe(state, spec);
  if (addresses.empty()) return {};
  return ProbePods{std::move(addresses)};
}

std::vector<const WorkloadState*> workloads_to_restart(const State& state, const Spec& spec) {
  std::vector<const WorkloadState*> found;
  for (const WorkloadState& workload : state.pods->workloads) {
    if (spec.restart_is_recorded && !uses_our_secret(workload.pod_template, spec)) continue;
    if (workload.unreadable) throw *workload.unreadable;
    found.push_back(&workload);
  }
  return found;
}

std::optional<Step> restart_step(const State& state, const Spec& spec, const Progress& progress,
                                 bool for_proof) {
  if (!spec.restarts()) return {};
  if (auto step = read_pods(PodDetail::workloads, state, spec)) return step;
  const std::vector<const WorkloadState*> workloads = workloads_to_restart(state, spec);
  // No restart can give proof to pods that do not use the Secret, or while it does not show its last write.
  const auto proves = [&](const WorkloadState& workload) {
    return for_proof && uses_our_secret(workload.pod_template, spec) &&
           proof_time(state, spec) != Time::max();
  };
  for (const WorkloadState* workload : workloads) {
    const bool pods_decide = !is_stamped(*workload, state) ||
                             (!workload->has_only_new_pods && !progress.rolling.contains(workload->id));
    if (auto step = read_pods(pods_decide ? PodDetail::pods : PodDetail::workloads, state, spec)) return step;
    if (auto step = begin_rollout(*workload, state, spec, proves(*workload))) return step;
  }
  for (const WorkloadState* workload : workloads) {
    if (auto step = await_rollout(*workload, state, spec, progress, proves(*workload))) return step;
  }
  return {};
}

}  // namespace webhook_init::rotation
