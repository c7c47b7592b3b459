#pragma once

#include "rotation/step.hpp"

/// How an unexpired CA leaves: the pods give proof, the ConfigMap lists it, the Secret drops it, and then the
/// caBundles do. In that order no run puts it back, and any `refresh` can finish what another began.
namespace webhook_init::rotation {

/// For `refresh` with a Secret, once its certificate is current: restarts the workloads, and removes what may
/// go. Throws an Error if a CA must go and cannot.
std::optional<Step> restart_and_remove(const State& state, const Spec& spec, const Progress& progress);

}  // namespace webhook_init::rotation
