#include "rotation/revocation.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "rotation/ownership.hpp"
#include "rotation/requests.hpp"

namespace webhook_init::rotation {
namespace {

/// The CAs in our caBundles that the store does not hold, and for which `wanted` holds.
template <typename Predicate>
pki::Bundle unstored(const State& state, const Spec& spec, const Predicate& wanted) {
  pki::Bundle found;
  for (const ClientConfigRef& ref : our_client_configs(state, spec)) {
    for (const pki::Certificate& ca : pki::without(ref.config->bundle, state.stored.ca_bundle)) {
      if (wanted(ca, ref) && !pki::contains(found, ca)) found.push_back(ca);
    }
  }
  return found;
}

/// A Secret may be a copy, and the first release's CAs do not say whose they are. Only a flag can then show
/// that a Service among the stored names is ours.
void reject_unnamed_services(const State& state, const Spec& spec) {
  const pki::Bundle leaving =
      pki::unexpired(replaces_key(state, spec) ? state.stored.ca_bundle : revocable(state, spec), state.now);
  for (const ClientConfigRef& ref : our_client_configs(state, spec)) {
    const auto is_doubtful = [&](const pki::Certificate& ca) {
      return !is_our_ca(ca, spec) && pki::contains(ref.config->bundle, ca);
    };
    if (ref.requested || std::ranges::none_of(leaving, is_doubtful)) continue;
    throw Error(
        reason::input_invalid,
        "--revoke would also remove a CA from {}, which points at {}. No flag names that, and {} may be a "
        "copy of the Secret that its pods use, so nothing is revoked. If it is this webhook's, name it with "
        "--service or --host. If it is not, delete this Secret and run this again",
        describe(ref), ref.config->address, spec.store_name());
  }
}

/// The Secret keeps its CAs in the order of issuing, which no clock can get wrong.
bool is_later(const pki::Certificate& other, const pki::Certificate& ca, const pki::Bundle& stored) {
  const auto position = std::ranges::find(stored, other);
  return position == stored.end() ? other.validity().start > ca.validity().start
                                  : position > std::ranges::find(stored, ca);
}

}  // namespace

pki::Bundle needed_cas(const State& state) {
  pki::Bundle needed;
  for (const pki::ParsedKeyPair* pair : {&state.stored.current, &state.stored.next}) {
    if (pair->chain)
      needed = pki::merged(needed, pair->chain->root_cas_in(state.stored.ca_bundle, state.now));
  }
  return needed;
}

pki::Bundle revocable(const State& state, const Spec& spec) {
  // No flag speaks for the Service of an unrequested clientConfig, so a CA found only there may be its new
  // server's.
  pki::Bundle injected = unstored(state, spec, [&](const pki::Certificate& ca, const ClientConfigRef& ref) {
    return ref.requested || is_our_ca(ca, spec);
  });
  if (spec.storage() != Storage::secret) return injected;
  return pki::merged(pki::without(state.stored.ca_bundle, needed_cas(state)), injected);
}

pki::Bundle being_revoked(const State& state, const Spec& spec) {
  const SecretState& stored = state.stored;
  // A copy or a backup may have been taken in mid-revocation, and knows nothing of the CAs made since.
  if (!stored.revoking || is_inherited(stored.current, state, spec)) return {};
  return unstored(state, spec, [&](const pki::Certificate& ca, const ClientConfigRef& /*ref*/) {
    return stored.revoked.empty() ? !is_another_secrets(ca, spec)
                                  : stored.revoked.contains(short_fingerprint(ca));
  });
}

pki::Bundle superseded(const State& state, const Spec& spec) {
  return unstored(state, spec, [&](const pki::Certificate& ca, const ClientConfigRef& /*ref*/) {
    return !is_another_secrets(ca, spec) || (spec.revoke && spec.adopt);
  });
}

pki::Bundle revoked_before_restore(const State& state, const Spec& spec) {
  const SecretState& stored = state.stored;
  const std::vector<ClientConfigRef> ours = our_client_configs(state, spec);
  if (spec.storage() != Storage::secret || !stored.provenance.written_by_us() || ours.empty() ||
      is_inherited(stored.current, state, spec)) {
    return {};
  }
  pki::Bundle revoked = pki::without(pki::unexpired(stored.ca_bundle, state.now), state.issuer.path);
  std::erase_if(revoked, [&](const pki::Certificate& ca) {
    const auto supersedes = [&](const pki::Certificate& other) {
      return other.is_from_webhook_init() && is_later(other, ca, stored.ca_bundle);
    };
    return std::ranges::any_of(ours, [&](const ClientConfigRef& ref) {
      return pki::contains(ref.config->bundle, ca) || std::ranges::none_of(ref.config->bundle, supersedes);
    });
  });
  // A CA that has only just been staged is in no caBundle either.
  const bool current_is_revoked =
      stored.current.chain && stored.current.chain->trusted_until(revoked, state.now);
  return current_is_revoked ? revoked : pki::without(revoked, needed_cas(state));
}

pki::Bundle orphaned_cas(const State& state, const Spec& spec) {
  if (spec.storage() != Storage::secret || !revoked_before_restore(state, spec).empty()) return {};
  return pki::unexpired(unstored(state, spec,
                                 [&](const pki::Certificate& ca, const ClientConfigRef& ref) {
                                   return ref.requested && ca.is_from_webhook_init() &&
                                          !is_another_secrets(ca, spec);
                                 }),
                        state.now);
}

void reject_unproven_revocation(const State& state, const Spec& spec) {
  if (spec.revoke && !spec.adopt && !state.stored.revoking) reject_unnamed_services(state, spec);
  // A move to an outside issuer comes with a new Secret, and ends with revoking the old one's CA.
  if (!spec.revoke || spec.restarts() || spec.adopt || !spec.we_issue()) return;
  for (const pki::Certificate& ca : pki::unexpired(revocable(state, spec), state.now)) {
    if (!is_another_secrets(ca, spec) || pki::contains(state.stored.ca_bundle, ca) ||
        state.stored.revoked.contains(short_fingerprint(ca))) {
      continue;
    }
    throw Error(
        reason::input_invalid,
        "--revoke would cut off the pods that use Secret {}, whose CA the targets trust too, so nothing is "
        "revoked. Check --secret. If the webhook has moved to {}, add --restart to prove that, or --adopt to "
        "give your word for it",
        ca.secret(), spec.store_name());
  }
}

}  // namespace webhook_init::rotation
