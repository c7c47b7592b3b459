#pragma once

#include <set>
#include <string>
#include <vector>

#include "rotation/state.hpp"

/// What the Secret remembers of --revoke and --force, so that a later run finishes them and does not repeat
/// them.
namespace webhook_init::rotation {

using RevocationRequest = std::set<std::string>;

/// `spec` as it applies to this Secret: with --revoke if --restart can finish one that was asked for, and
/// without --force if that has happened for its --request-id.
Spec with_stored_requests(Spec spec, const SecretState& stored);

/// The stored request, and what these flags add to it. --force adds `first_fingerprints`.
RevocationRequest revocation_request(const State& state, const Spec& spec,
                                     const std::vector<std::string>& first_fingerprints);

/// Whether `request` asks for this pair's key to be replaced.
bool is_compromised(const pki::ParsedKeyPair& pair, const RevocationRequest& request);

/// Whether this run is to revoke `ca`. One that only resumes a revocation goes no further than its request.
bool is_to_be_revoked(const pki::Certificate& ca, const State& state, const Spec& spec);

/// Whether anything of ours that `request` names is still stored or trusted.
bool is_revocation_pending(const RevocationRequest& request, const State& state, const Spec& spec);

/// Whether the stored request names the CA of the current certificate, as it does if that CA signs every
/// renewal.
bool needs_another_ca(const State& state);

/// The stored ones, with this run's if it forces a renewal.
std::vector<std::string> request_ids(const SecretState& stored, const Spec& spec);

}  // namespace webhook_init::rotation
