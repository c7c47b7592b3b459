#pragma once

#include "rotation/pod_evidence.hpp"

/// Whether a workload must be restarted, and whether it can be. All of this needs `State::pods`.
namespace webhook_init::rotation {

PodRefs pods_of(const WorkloadState& workload, const State& state);

/// The end of the certificate that `pod` may be serving, or of a CA that it may have read, if that is known.
/// One that fails has ended now.
std::optional<Time> served_until(const PodState& pod, const State& state, const Spec& spec);

/// The workload's pods that may still serve an older certificate.
PodRefs outdated_pods(const WorkloadState& workload, const State& state, const Spec& spec);

/// Those of them whose certificate may fail before a later run can help.
PodRefs pods_to_replace(const WorkloadState& workload, const State& state, const Spec& spec);

/// For the log, about a workload that was left alone.
std::string why_no_restart(const WorkloadState& workload, const State& state, const Spec& spec);

/// Whether the Secret is so new that these pods may yet load it, and a handshake would show that.
/// `touched_at` counts only with --touch-pods.
bool may_yet_reload(const PodRefs& pods, const State& state, const Spec& spec, Time touched_at);

/// Whether only `PodDetail::services` can show that the workload's pods would come back.
bool may_block_itself(const WorkloadState& workload, const State& state, const Spec& spec);

/// Why a rollout would not replace every pod, or would leave none.
std::optional<Error> why_not_restart(const WorkloadState& workload, const State& state, const Spec& spec);

}  // namespace webhook_init::rotation
