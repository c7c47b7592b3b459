#include "rotation/restart.hpp"

#include <algorithm>

#include "rotation/restart_need.hpp"

namespace webhook_init::rotation {
namespace {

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

/// Without its pods, nothing shows which certificate they serve.
bool shows_its_pods(const WorkloadState& workload, const State& state) {
  return !state.pods->pods_unreadable && std::ssize(pods_of(workload, state)) >= workload.existing_pods;
}

std::string cause_of_restart(const PodRefs& pods, const State& state, const Spec& spec) {
  if (pods.empty()) return "its pods may hold an older certificate";
  const auto end = served_until(*pods.front(), state, spec);
  return fmt::format("{} may serve an older certificate, {}", pods.front()->name,
                     !end                ? "whose end is unknown"
                     : *end <= state.now ? "which no longer works"
                                         : "which ends at " + format_time(*end));
}

void reject_reverted_stamp(const WorkloadState& workload, const Spec& spec, const Progress& progress) {
  constexpr int most_restarts = 3;
  const auto restarts = progress.restarts.find(workload.id);
  if (restarts == progress.restarts.end() || restarts->second < most_restarts) return;
  throw Error(
      reason::restart_reverted,
      "{} is not restarted again: something has taken our annotation out of its pod template {} times",
      describe(workload.id, spec.ns), most_restarts)
      .with_remedy(
          "Make its controller keep the annotations under webhook-init/, or delete its pods one by one");
}

std::optional<Step> begin_rollout(const WorkloadState& workload, const State& state, const Spec& spec,
                                  const Progress& progress, bool for_proof) {
  if (workload.unreadable) throw *workload.unreadable;
  const Stamp& stamp = workload.pod_template.stamp;
  PodRefs needy = for_proof ? unproven_pods(workload, state, spec) : PodRefs();
  // A pod of an earlier template is being replaced already.
  std::erase_if(needy, [&](const PodState* pod) {
    return pod->terminating || (pod->stamp != stamp && is_stamped(workload, state));
  });
  if (needy.empty() && is_stamped(workload, state)) return {};
  if (needy.empty() && spares_restarts(state, spec) && shows_its_pods(workload, state)) {
    needy = pods_to_replace(workload, state, spec);
    if (needy.empty()) return {};
  }
  if (needy.empty() && is_up_to_date(workload, state, spec)) return {};
  if (spares_restarts(state, spec) && !needy.empty() &&
      may_yet_reload(needy, state, spec, progress.delivered_at))
    return AwaitPods{needy.front()->name + " to load the new certificate, which would spare it a restart"};
  if (const auto error = why_not_restart(workload, state, spec)) throw *error;
  if (!is_stamped(workload, state)) reject_reverted_stamp(workload, spec, progress);
  const std::string cause = cause_of_restart(for_proof ? PodRefs() : needy, state, spec);
  if (!for_proof) return Restart{workload, {state.stored.current.fingerprint(), stamp.restarted_at}, cause};
  // Pods that are created sooner would have no proof either.
  const Time earliest = proof_time(state, spec) + std::chrono::seconds(1);
  const std::string now = format_time(state.now);
  if (state.now < earliest || stamp.restarted_at == now)
    return Sleep{std::max<Duration>(earliest - state.now, std::chrono::seconds(1))};
  return Restart{workload, {state.stored.current.fingerprint(), now}, cause};
}

std::optional<Step> await_rollout(const WorkloadState& workload, const State& state, const Spec& spec,
                                  const Progress& progress, bool for_proof) {
  const PodRefs old = for_proof ? unproven_pods(workload, state, spec) : PodRefs();
  const bool is_left_alone = spares_restarts(state, spec) && !is_stamped(workload, state);
  if (old.empty() && !progress.rolling.contains(workload.id) &&
      (is_left_alone || is_up_to_date(workload, state, spec)))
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
  if (state.pods && std::ranges::any_of(state.pods->workloads, [&](const WorkloadState& workload) {
        return may_block_itself(workload, state, spec);
      }))
    detail = PodDetail::services;
  if (!state.pods || state.pods->detail < detail) return ReadPods{detail};
  if (detail < PodDetail::services || state.pods->probed) return {};
  ProbePods step = pods_to_probe(state, spec);
  if (step.addresses.empty() && step.other_addresses.empty()) return {};
  return step;
}

std::vector<const WorkloadState*> workloads_to_restart(const State& state, const Spec& spec) {
  std::vector<const WorkloadState*> found;
  for (const WorkloadState& workload : state.pods->workloads) {
    if (!spec.restart_is_recorded || uses_our_secret(workload.pod_template, spec)) found.push_back(&workload);
  }
  return found;
}

std::optional<Step> restart_step(const State& state, const Spec& spec, const Progress& progress,
                                 bool for_proof) {
  if (!spec.restarts()) return {};
  if (auto step = read_pods(PodDetail::workloads, state, spec)) return step;
  const std::vector<const WorkloadState*> workloads = workloads_to_restart(state, spec);
  for (const WorkloadState* workload : workloads) {
    // A dry run ends at the first wait for another workload, which would hide a mistyped name.
    if (spec.dry_run && workload->unreadable) throw *workload->unreadable;
  }
  // No restart can give proof to pods that do not use the Secret, or while it does not show its last write.
  const auto proves = [&](const WorkloadState& workload) {
    return for_proof && uses_our_secret(workload.pod_template, spec) &&
           proof_time(state, spec) != Time::max();
  };
  std::optional<Error> refusal;
  for (const WorkloadState* workload : workloads) {
    const bool pods_decide = !is_stamped(*workload, state) ||
                             (!workload->has_only_new_pods && !progress.rolling.contains(workload->id));
    const bool asks_pods = spares_restarts(state, spec) && !is_stamped(*workload, state);
    const PodDetail detail = asks_pods     ? PodDetail::services
                             : pods_decide ? PodDetail::pods
                                           : PodDetail::workloads;
    if (auto step = read_pods(detail, state, spec)) return step;
    try {
      if (auto step = begin_rollout(*workload, state, spec, progress, proves(*workload))) return step;
    } catch (const Error& error) {
      // One that is gone or cannot be restarted must not let the others' certificate end too.
      if (!refusal) refusal = error;
    }
  }
  if (refusal) throw *refusal;
  for (const WorkloadState* workload : workloads) {
    if (auto step = await_rollout(*workload, state, spec, progress, proves(*workload))) return step;
  }
  return {};
}

}  // namespace webhook_init::rotation
