#include "rotation/migration.hpp"

#include <algorithm>

#include "rotation/ownership.hpp"
#include "rotation/reach.hpp"
#include "rotation/renewal.hpp"

namespace webhook_init::rotation {
namespace {

bool has_first_name(const pki::Names& names, const Spec& spec) {
  const pki::Names& essential = spec.certificate.essential_names;
  return spec.scope == Scope::flags && !essential.empty() && pki::has_name(names, essential.front());
}

/// For a Secret that does not say where it was issued: it has Services, and none in a namespace of ours.
bool serves_other_namespaces(const pki::Certificate& leaf, const Spec& spec) {
  const auto is_service = [](const std::string& name) { return service_of(name).has_value(); };
  const auto is_near = [&](const std::string& name) { return is_local_service(name, spec); };
  return std::ranges::any_of(leaf.names(), is_service) && std::ranges::none_of(leaf.names(), is_near);
}

void guess_settings(const pki::Chain& chain, const State& state, Record& record) {
  const bool self_signed = std::ranges::any_of(state.stored.ca_bundle, [&](const pki::Certificate& ca) {
    return ca.is_single_use_ca() && chain.leaf().names_as_issuer(ca);
  });
  if (self_signed) record.ca_secret.clear();
  record.issuer = self_signed ? SelfSignedIssuer::name : record.ca_secret.empty() ? "" : CaIssuer::name;
  if (!is_cut_short(chain, state))
    record.validity = std::max<Duration>(lifetime_of(chain.leaf()), std::chrono::seconds(1));
}

/// A wildcard claims no target, but a recorded target that calls none of the listed names depends on it.
void guess_names_under_wildcard(const pki::Chain& chain, const State& state, Record& record) {
  const pki::Names listed = record.names;
  const auto is_listed = [&](const ClientConfig& config) { return pki::has_name(listed, config.host); };
  for (const Target& target : state.targets) {
    if (!record.targets.contains(target.id) || std::ranges::any_of(target.client_configs, is_listed))
      continue;
    for (const ClientConfig& config : target.client_configs) {
      if (chain.leaf().covers(config.host) && chain.trusted_until(config.bundle, state.now))
        pki::add_names(record.names, {config.host});
    }
  }
}

}  // namespace

bool is_issued_elsewhere(const pki::ParsedKeyPair& pair, const State& state, const Spec& spec) {
  if (!pair.chain || has_first_name(pair.chain->leaf().names(), spec)) return false;
  if (const std::string& home = state.stored.provenance.issued_for; !home.empty())
    return home != spec.secret_id();
  return (spec.we_issue() && !is_ours_unasked(state, spec)) ||
         serves_other_namespaces(pair.chain->leaf(), spec);
}

Record record_of(const State& state, const Spec& spec) {
  const SecretState& stored = state.stored;
  Record record = stored.record;
  if (!record.secret.empty() && record.secret != spec.secret_id() && !has_first_name(record.names, spec) &&
      stored.provenance.issued_for != spec.secret_id()) {
    record = {};
  }
  record.secret = spec.secret_id();
  for (const pki::ParsedKeyPair* pair : {&stored.current, &stored.next}) {
    if (!pair->chain) continue;
    const pki::Certificate& leaf = pair->chain->leaf();
    const RecordedCertificate certificate{short_fingerprint(leaf), leaf.validity().end};
    if (std::ranges::count(record.certificates, certificate) > 0) continue;
    record.certificates.push_back(certificate);
    if (!is_issued_elsewhere(*pair, state, spec)) {
      pki::add_names(record.names, leaf.names());
      guess_names_under_wildcard(*pair->chain, state, record);
    }
    if (&*pair->chain == our_newest(state, spec)) guess_settings(*pair->chain, state, record);
  }
  return record;
}

pki::Bundle left_by_earlier_revocation(pki::Bundle bundle, const SecretState& stored) {
  const auto& revoking = stored.record.revoking;
  if (!revoking) return {};
  // The first release revoked all else, but a CA that names a Secret is younger than that release.
  std::erase_if(bundle, [&](const pki::Certificate& ca) {
    return revoking->empty() ? !ca.secret().empty() : !revoking->contains(short_fingerprint(ca));
  });
  return pki::without(std::move(bundle), stored.ca_bundle);
}

}  // namespace webhook_init::rotation
