#include "pki/key_pair.hpp"

#include <openssl/x509.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "pki/go_rules.hpp"

namespace webhook_init::pki {

Chain::Chain(Bundle certificates, Purpose purpose)
    : data_(std::make_shared<Data>(Data{std::move(certificates), purpose, {}})) {}

const Verdict& Chain::verdict_under(const Certificate& root_ca) const {
  const auto [known, fresh] = data_->verified.try_emplace(root_ca.fingerprint());
  if (fresh) known->second = verify(certificates(), root_ca, data_->purpose);
  return known->second;
}

Bundle Chain::root_cas_in(const Bundle& bundle, Time now) const {
  Bundle root_cas = bundle;
  std::erase_if(root_cas, [&](const Certificate& root_ca) { return !trusted_until({root_ca}, now); });
  return root_cas;
}

std::optional<Time> Chain::trusted_until(const Bundle& bundle, Time now) const {
  std::optional<Time> end;
  for (const Certificate& root_ca : bundle) {
    for (const Validity& validity : verdict_under(root_ca).periods) {
      if (validity.contains(now)) end = std::max(end.value_or(now), validity.end);
    }
  }
  return end;
}

std::string Chain::why_untrusted(const Bundle& bundle, Time now) const {
  if (trusted_until(bundle, now)) return {};
  for (const Certificate& root_ca : bundle) {
    const Verdict& verdict = verdict_under(root_ca);
    if (verdict.periods.empty()) continue;
    for (const Certificate& link : merged({leaf(), root_ca}, certificates())) {
      if (std::string why = link.why_outdated(now); !why.empty()) return why;
    }
  }
  for (const Certificate& root_ca : bundle) {
    if (const Verdict& verdict = verdict_under(root_ca); !verdict.error.empty()) return verdict.error;
  }
  return fmt::format(
      "no chain of signatures leads from {} to a trusted CA (a wrong CA, or a missing intermediate); supply "
      "the CA that signed it, and put any intermediates after the certificate",
      leaf().subject());
}

ParsedKeyPair ParsedKeyPair::parse(std::string_view certificates, std::string_view key) {
  if (trim(certificates).empty() && trim(key).empty()) return {};
  Bundle chain = parse_chain(certificates);
  if (chain.empty()) return {.problem = "the certificate is not a certificate in PEM"};
  const bool for_clients = !allows_server_auth(chain.front()) && chain.front().is_from_webhook_init();
  ParsedKeyPair pair{.chain = Chain(chain, for_clients ? Purpose::any : Purpose::server)};
  try {
    pair.key = Key::parse(key, X509_get0_pubkey(chain.front().get()));
  } catch (const Error& error) {
    pair.problem = fmt::format("the key {}", error.what());
  }
  return pair;
}

std::optional<KeyPair> ParsedKeyPair::key_pair() const {
  if (!chain || !key) return std::nullopt;
  return KeyPair{*chain, *key};
}

}  // namespace webhook_init::pki
