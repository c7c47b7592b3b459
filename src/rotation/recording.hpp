#pragma once

#include "rotation/step.hpp"

/// What a write of the Secret records.
namespace webhook_init::rotation {

/// The Secret with its record up to date and without its expired CAs. It needs no write if the summary is
/// empty.
Save updated_secret(const State& state, const Spec& spec);

/// The same with a new certificate. Throws an Error if that would not work.
Save with_issued(const State& state, const Spec& spec, const Issue& issue, const pki::Issued& issued);

}  // namespace webhook_init::rotation
