#include "adapters/issuers/signers.hpp"

#include "kube/secret_data.hpp"

namespace webhook_init::adapters {
namespace {

/// Nothing while the Secret is an empty placeholder.
std::optional<pki::Authority> authority_in(const StringMap& data, Time now, pki::Purpose purpose) {
  const bool beside_a_leaf = !value_at(data, "ca.key").empty();
  const pki::ParsedKeyPair pair =
      pki::ParsedKeyPair::parse(value_at(data, beside_a_leaf ? "ca.crt" : "tls.crt"),
                                value_at(data, beside_a_leaf ? "ca.key" : "tls.key"));
  const pki::Bundle roots = pki::parse_chain(value_at(data, "ca.crt"));
  if (pair.empty() && roots.empty()) return std::nullopt;
  const auto signer = pair.key_pair();
  if (!signer) {
    throw Error(reason::issuer_invalid, "{}. It needs the CA's certificate in tls.crt and its key in tls.key",
                pair.empty() ? "it has no key" : pair.problem);
  }
  return pki::Authority::from(*signer, roots, now, purpose);
}

}  // namespace

rotation::IssuerStatus CaSigner::read(Time now) {
  const std::string name = describe(secret_) + " (--ca-secret)";
  const json::value secret = client_.find(secret_).value_or(json::object());
  authority_ = with_context(name, [&] { return authority_in(kube::secret_data(secret), now, purpose_); });
  if (!authority_) return {.awaited = name + " to hold a CA in tls.crt and tls.key"};
  return {.path = authority_->signer.chain.certificates(), .end = authority_->end()};
}

pki::Issued CaSigner::issue(const pki::Request& request) {
  if (!authority_) throw Error(reason::issuer_invalid, "{} holds no CA", describe(secret_));
  return pki::issue(request, *authority_);
}

}  // namespace webhook_init::adapters
