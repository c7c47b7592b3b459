#pragma once

#include "rotation/step.hpp"

/// Whether, when and for how long a workload is rolled.
namespace webhook_init::rotation {

/// The step that reads this much of the pods, unless that has been done.
std::optional<Step> read_pods(PodDetail detail, const State& state, const Spec& spec);

/// The workloads to roll. A recorded one is passed over if it cannot be read or no longer uses the Secret.
std::vector<const WorkloadState*> workloads_to_restart(const State& state, const Spec& spec);

/// Nothing once the workloads' pods have the current certificate, or with --workload can keep the one that
/// they have. With `for_proof`, each must also have proof.
std::optional<Step> restart_step(const State& state, const Spec& spec, const Progress& progress,
                                 bool for_proof);

}  // namespace webhook_init::rotation
