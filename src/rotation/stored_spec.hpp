#pragma once

#include "rotation/state.hpp"

namespace webhook_init::rotation {

/// For `Scope::secret`: `spec` with the issuer and the workloads of the record. The names, the targets and
/// the settings follow the record in any case. Throws an Error if the Secret cannot stand in for the flags.
Spec completed_from_secret(Spec spec, const SecretState& stored);

/// Throws an Error if the Secret is gone, or its record is of no use, when no flag names the server.
void require_record(const SecretState& stored, const Spec& spec);

}  // namespace webhook_init::rotation
