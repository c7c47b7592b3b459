#include "rotation/revocation.hpp"

#include <algorithm>

namespace webhook_init::rotation {
namespace {

/// The CAs of these caBundles that are neither stored nor revoked, and for which `wanted` holds.
template <typename Predicate>
pki::Bundle unstored(const ClientConfigRefs& refs, const State& state, const Predicate& wanted) {
  pki::Bundle found;
  for (const ClientConfigRef& ref : refs) {
    for (const pki::Certificate& ca : ref.config->bundle) {
      if (!pki::contains(state.stored.ca_bundle, ca) && !pki::contains(found, ca) &&
          !state.revocations.lists(ca, ref.config->host) && wanted(ca))
        found.push_back(ca);
    }
  }
  return pki::unexpired(std::move(found), state.now);
}

std::string list_name(const Spec& spec) {
  return fmt::format("ConfigMap {}/{}", spec.secret->id.ns, revocations_name);
}

}  // namespace

bool is_needed(const pki::Certificate& ca, const State& state) {
  pki::Bundle needed = state.issuer.path;
  for (const pki::ParsedKeyPair* pair : {&state.stored.current, &state.stored.next}) {
    if (pair->chain)
      needed = pki::merged(needed, pair->chain->root_cas_in(state.stored.ca_bundle, state.now));
  }
  return std::ranges::count(needed, ca.key_id(), &pki::Certificate::key_id) > 0;
}

pki::Bundle unstored_cas(const State& state, const Spec& spec) {
  return unstored(trusting_client_configs(state, spec), state,
                  [&](const pki::Certificate& ca) { return is_our_ca(ca, spec); });
}

pki::Bundle older_cas(const State& state, const Spec& spec) {
  // What an outside issuer keeps in its Secret is for that issuer to drop.
  pki::Bundle older =
      pki::merged(spec.we_issue() ? pki::unexpired(state.stored.ca_bundle, state.now) : pki::Bundle(),
                  unstored_cas(state, spec));
  std::erase_if(older, [&](const pki::Certificate& ca) { return is_needed(ca, state); });
  return older;
}

pki::Bundle lost_cas(const State& state, const Spec& spec) {
  const std::set<std::string>& lost = state.stored.record.lost_cas;
  pki::Bundle found = lost.empty() ? pki::Bundle() : older_cas(state, spec);
  std::erase_if(found, [&](const pki::Certificate& ca) { return !lost.contains(short_fingerprint(ca)); });
  return found;
}

bool trusts_earlier_secret(const State& state, const Spec& spec) {
  return !lost_cas(state, spec).empty() || !unstored_cas(state, spec).empty();
}

pki::Bundle unrecorded_cas(const ClientConfigRefs& refs, const State& state, const Spec& spec) {
  return unstored(refs, state,
                  [&](const pki::Certificate& ca) { return !is_our_ca(ca, spec) && !is_needed(ca, state); });
}

std::vector<Finding> unrecorded_warnings(const State& state, const Spec& spec) {
  std::vector<Finding> found;
  for (const pki::Certificate& ca : unrecorded_cas(our_client_configs(state, spec), state, spec)) {
    found.push_back(
        {reason::foreign_ca,
         fmt::format("a caBundle trusts \"{}\"{}, which {} has not recorded. It stays, as a pod may "
                     "depend on it; `refresh --revoke --restart KIND/NAME` removes it once every pod "
                     "behind the Service has this certificate",
                     ca.subject(), ca.secret().empty() ? "" : " of Secret " + ca.secret(),
                     spec.store_name())});
  }
  return found;
}

pki::Bundle revoked_in(const ClientConfigRef& ref, const State& state) {
  return pki::unexpired(state.revocations.listed_in(ref.config->bundle, {ref.config->host}), state.now);
}

pki::Bundle revoked_in_store(const State& state, const Spec& spec) {
  if (state.revocations.entries.empty()) return {};
  return pki::unexpired(state.revocations.listed_in(state.stored.ca_bundle, served_names(state, spec)),
                        state.now);
}

std::vector<Finding> revoked_in_bundles(const State& state, const Spec& spec) {
  std::vector<Finding> found;
  if (state.revocations.entries.empty()) return found;
  for (const ClientConfigRef& ref : trusting_client_configs(state, spec)) {
    for (const pki::Certificate& ca : revoked_in(ref, state)) {
      found.push_back({reason::revoked_ca_trusted,
                       fmt::format("{} trusts \"{}\", which {} lists as revoked; `refresh` removes it",
                                   describe(ref), ca.subject(), list_name(spec))});
    }
  }
  return found;
}

bool has_revoked_ca(const State& state, const Spec& spec) {
  return (spec.we_issue() && !revoked_in_store(state, spec).empty()) ||
         !revoked_in_bundles(state, spec).empty();
}

std::optional<Finding> revoked_reason(const pki::ParsedKeyPair& pair, const State& state, const Spec& spec) {
  const pki::Bundle revoked = revoked_in_store(state, spec);
  if (!pair.chain || !pair.chain->trusted_until(revoked, state.now) ||
      pair.chain->trusted_until(pki::without(state.stored.ca_bundle, revoked), state.now))
    return std::nullopt;
  return Finding{reason::certificate_revoked,
                 fmt::format("the certificate is from a CA that {} lists as revoked", list_name(spec))};
}

Error revoked_issuer(const pki::Certificate& ca, const Spec& spec) {
  return Error(reason::certificate_revoked, "the issuer of {} signs with \"{}\", which {} lists as revoked",
               spec.store_name(), ca.subject(), list_name(spec))
      .with_remedy(
          "Give the issuer a new CA, renew the certificate, and run `refresh --restart KIND/NAME`. If that "
          "CA is to be trusted again, delete the ConfigMap's keys that start with {}",
          ca.key_id());
}

}  // namespace webhook_init::rotation
