#pragma once

#include "rotation/reach.hpp"

/// Which CAs are revoked, and which could leave before they expire. None of the lists has an expired CA.
namespace webhook_init::rotation {

/// Whether the current or the staged certificate depends on this CA's key, or the issuer signs with it.
bool is_needed(const pki::Certificate& ca, const State& state);

/// Our CAs that caBundles trust, that are not revoked there, and that the Secret does not hold.
pki::Bundle unstored_cas(const State& state, const Spec& spec);

/// The CAs that our Secret has recorded, in its data or in the CA itself, and that are no longer needed.
pki::Bundle older_cas(const State& state, const Spec& spec);

/// Those of them that came from a deleted Secret.
pki::Bundle lost_cas(const State& state, const Spec& spec);

/// Whether a caBundle trusts the key of a Secret that was deleted, or replaced by a backup.
bool trusts_earlier_secret(const State& state, const Spec& spec);

/// The CAs in these caBundles that are not revoked, and that we know nothing of.
pki::Bundle unrecorded_cas(const ClientConfigRefs& refs, const State& state, const Spec& spec);
/// One for each of those in our caBundles.
std::vector<Finding> unrecorded_warnings(const State& state, const Spec& spec);

pki::Bundle revoked_in(const ClientConfigRef& ref, const State& state);
/// Those that are revoked for any name of ours.
pki::Bundle revoked_in_store(const State& state, const Spec& spec);
/// One for each caBundle that trusts a revoked CA.
std::vector<Finding> revoked_in_bundles(const State& state, const Spec& spec);
/// In the store or in a caBundle.
bool has_revoked_ca(const State& state, const Spec& spec);

/// Set if the certificate in `pair` verifies only under a revoked CA.
std::optional<Finding> revoked_reason(const pki::ParsedKeyPair& pair, const State& state, const Spec& spec);
/// For a revoked CA that still signs the certificates.
Error revoked_issuer(const pki::Certificate& ca, const Spec& spec);

}  // namespace webhook_init::rotation
