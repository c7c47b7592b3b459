#pragma once

#include "sim/process.hpp"

namespace webhook_init::sim {

/// The process's command: the real `rotation::reconcile` on the model, or `uninstall`. Returns for exit 0.
void execute(Process& process);

/// Also loses its bundles.
void delete_target(Simulation& sim, rotation::Target& target);

/// As an outside issuer does, with the present CA of the company.
void renew_outside(Simulation& sim, const std::string& name);

}  // namespace webhook_init::sim
