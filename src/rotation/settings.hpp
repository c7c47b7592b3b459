#pragma once

#include "rotation/state.hpp"

/// Which profile the next certificate gets, from the flags and the record.
namespace webhook_init::rotation {

pki::Profile profile(const State& state, const Spec& spec);

/// Set if `pair` does not follow it.
std::optional<Finding> profile_changed(const pki::ParsedKeyPair& pair, const pki::Profile& wanted);

/// Set if it cannot be what the user means, given what the cluster holds.
std::optional<Error> why_bad_profile(const State& state, const Spec& spec);

/// `profile`. Throws an Error if only the record asks a CA for what it has not signed before.
pki::Profile profile_to_issue(const State& state, const Spec& spec);

/// The lasting CA whose key the next certificate keeps, so that all it has signed still verifies.
std::optional<pki::KeyPair> ca_to_renew(const State& state, const Spec& spec);

/// For a promotion.
void put_current_ca_first(SecretState& stored, Time now);

}  // namespace webhook_init::rotation
