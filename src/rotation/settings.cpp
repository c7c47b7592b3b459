#include "rotation/settings.hpp"

#include <algorithm>

#include "pki/go_rules.hpp"
#include "pki/outputs.hpp"
#include "pki/usages.hpp"
#include "rotation/requests.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

/// Its peers would refuse a self-signed certificate, and no caBundle would show that.
void reject_leaving_shared_ca(const State& state, const Spec& spec) {
  const SecretState& stored = state.stored;
  const auto is_lasting = [](const pki::Certificate& ca) {
    return ca.is_from_webhook_init() && !ca.is_single_use_ca();
  };
  if (spec.issuer_is_given || !state.issuer.path.empty() || stored.record.issuer != CaIssuer::name ||
      std::ranges::none_of(stored.ca_bundle, is_lasting))
    return;
  throw Error(reason::record_insufficient,
              "{} shares the CA in Secret {}, and these flags would take it out of that", spec.store_name(),
              stored.record.ca_secret)
      .with_remedy(
          "Give --issuer ca --ca-secret {} and its other flags, or --issuer self-signed if you mean that",
          stored.record.ca_secret);
}

}  // namespace

pki::Profile profile(const State& state, const Spec& spec) {
  const pki::Profile& recorded = state.stored.record.profile;
  const pki::Profile& given = spec.certificate.profile;
  pki::Profile wanted = spec.starts_pod() ? pki::filled_in(recorded, given) : pki::filled_in(given, recorded);
  // A converted Certificate says whether it is a CA, and an upgrade may change that.
  if (!spec.replaced_certificate.empty()) wanted.is_ca = given.is_ca;
  if (given.keystore_password) wanted.keystore_password = given.keystore_password;
  // A pod's server cannot start without these files, and more of them harm nobody.
  if (given.outputs && !std::ranges::includes(pki::output_names(wanted), pki::output_names(given)))
    wanted.outputs->insert(given.outputs->begin(), given.outputs->end());
  return wanted;
}

std::optional<Finding> profile_changed(const pki::ParsedKeyPair& pair, const pki::Profile& wanted) {
  const auto key_pair = pair.key_pair();
  const std::string_view flag = key_pair ? pki::deviation(*key_pair, wanted) : "";
  if (flag.empty()) return std::nullopt;
  return Finding{reason::profile_changed, fmt::format("the certificate is not as {} asks", flag)};
}

std::optional<Error> why_bad_profile(const State& state, const Spec& spec) {
  const pki::Profile wanted = profile(state, spec);
  if (spec.we_issue() && wanted.is_ca && !spec.certificate.profile.is_ca && spec.scope == Scope::flags) {
    return Error(reason::not_owned, "{} holds a lasting CA, which is no certificate for these names",
                 spec.store_name())
        .with_remedy(
            "To sign with it, give --issuer ca --ca-secret and another --secret. To renew it, give --secret "
            "alone");
  }
  if (pki::has_keystore(wanted) && !wanted.keystore_password)
    return Error(reason::record_insufficient, "a PKCS #12 keystore needs a password")
        .with_remedy("Give --keystore-password SECRET/KEY");
  const auto& chain = state.stored.current.chain;
  if (wanted.is_ca && !state.stored.record.profile.is_ca && chain && !chain->leaf().may_sign() &&
      spec.replaced_certificate.empty()) {
    return Error(reason::not_owned, "{} holds a certificate that is no CA, and --is-ca would replace it",
                 spec.store_name())
        .with_remedy("Give the CA another --secret");
  }
  const bool serves = spec.we_issue() ? pki::allows(pki::usages_for(wanted, ""), "server-auth")
                                      : !chain || !chain->leaf().is_from_webhook_init() ||
                                            pki::allows_server_auth(chain->leaf());
  const ClientConfigRefs callers = serves ? ClientConfigRefs() : our_client_configs(state, spec);
  if (callers.empty()) return std::nullopt;
  return Error(reason::certificate_invalid, "{} calls {}, but the usages of {} leave out server-auth",
               describe(callers.front()), callers.front().config->host, spec.store_name())
      .with_remedy("Add it to --usage in `refresh`, or give the client's certificate another --secret");
}

pki::Profile profile_to_issue(const State& state, const Spec& spec) {
  pki::Profile wanted = profile(state, spec);
  reject_leaving_shared_ca(state, spec);
  pki::Profile unasked = wanted;
  unasked.key_encoding.reset();
  pki::each_setting([&](auto member, auto /*flag*/, auto /*field*/) {
    if (spec.certificate.profile.*member == wanted.*member) (unasked.*member).reset();
  });
  unasked.outputs.reset();
  unasked.keystore_password.reset();
  // Whoever can edit the record must not get a CA to sign the subject or the usages of their choice.
  const auto has_signed = [&](const pki::ParsedKeyPair& pair) {
    return pair.key && pair.chain->leaf().is_signed_by(state.issuer.path.front()) &&
           !profile_changed(pair, unasked);
  };
  const bool ca_is_recorded = spec.scope == Scope::secret && !spec.issuer_is_given;
  const bool is_asked_for = unasked == pki::Profile() && !ca_is_recorded;
  if (state.issuer.path.empty() || is_asked_for || has_signed(state.stored.current) ||
      has_signed(state.stored.next))
    return wanted;
  std::vector<std::string> flags;
  if (ca_is_recorded) flags.emplace_back("--ca-secret");
  pki::each_setting([&](auto member, auto flag, auto /*field*/) {
    if (unasked.*member) flags.emplace_back(flag);
  });
  throw Error(reason::record_insufficient,
              "only the record in {} has {}, and the CA has not signed such a certificate before",
              spec.store_name(), join(flags))
      .with_remedy("Give those flags to `refresh`");
}

std::optional<pki::KeyPair> ca_to_renew(const State& state, const Spec& spec) {
  const pki::ParsedKeyPair& current = state.stored.current;
  if (!profile(state, spec).is_ca || !current.key || !current.chain->leaf().may_sign()) return std::nullopt;
  const std::string& type = spec.certificate.key_type;
  const bool needs_new_key =
      (spec.force && spec.revoke) || (!type.empty() && type != current.chain->leaf().key_type()) ||
      is_compromised(current, state.stored.record.revocation_request) || revoked_reason(current, state, spec);
  return needs_new_key ? std::nullopt : current.key_pair();
}

// Some peers read only the first certificate of ca.crt. Other Secrets keep their order, by which pods of
// earlier releases judge the CAs.
void put_current_ca_first(SecretState& stored, Time now) {
  if (stored.record.profile == pki::Profile() || !stored.current.chain) return;
  pki::Bundle current = stored.current.chain->root_cas_in(stored.ca_bundle, now);
  std::ranges::stable_sort(current, std::greater(),
                           [](const pki::Certificate& ca) { return ca.validity().end; });
  stored.ca_bundle = pki::merged(std::move(current), stored.ca_bundle);
}

}  // namespace webhook_init::rotation
