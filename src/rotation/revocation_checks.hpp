#pragma once

#include "rotation/pod_evidence.hpp"
#include "rotation/step.hpp"

/// Whether a revocation can begin, and whether it has succeeded.
namespace webhook_init::rotation {

/// Throws an Error, before the first write, if --revoke could not finish or --force could not be rolled out.
/// `renews` says that the current certificate is about to be replaced.
std::optional<Step> check_before_writing(const State& state, const Spec& spec, const Progress& progress,
                                         bool renews);

/// Why no proof can come for these pods, even by waiting. Nothing if one can.
std::optional<Error> why_no_proof(const PodRefs& pods, const State& state, const Spec& spec,
                                  bool renews = false);

/// Once no step is left, throws an Error unless --revoke has done what it was run for.
void check_revoked(const State& state, const Spec& spec, const Progress& progress);

}  // namespace webhook_init::rotation
