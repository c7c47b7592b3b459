#pragma once

#include "rotation/reconcile.hpp"

/// The log lines with which `run` and `refresh` end.
namespace webhook_init::commands {

/// Those that were skipped.
void report_targets(const rotation::State& state, const rotation::Spec& spec);
void report_certificate(const pki::Chain& chain, const rotation::Outcome& outcome,
                        const rotation::Spec& spec);

/// Which older keys are still trusted, and what --revoke has cut off.
void report_revocation(const rotation::Outcome& outcome);

}  // namespace webhook_init::commands
