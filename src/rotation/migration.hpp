#pragma once

#include "rotation/state.hpp"

/// The only guesses: what is installed, where no record says so.
namespace webhook_init::rotation {

/// The stored record, with what must be guessed of the certificates that it does not list: those of an
/// earlier release, another tool or an outside issuer. Another installation's record, in a copy, counts for
/// nothing.
Record record_of(const State& state, const Spec& spec);

/// Whether the certificate in `pair` was issued for another installation: the Secret is a copy, or was
/// someone else's. Its names then give no claim on any target.
bool is_issued_elsewhere(const pki::ParsedKeyPair& pair, const State& state, const Spec& spec);

/// Those of `bundle` that an earlier release was in the middle of revoking.
pki::Bundle left_by_earlier_revocation(pki::Bundle bundle, const SecretState& stored);

}  // namespace webhook_init::rotation
