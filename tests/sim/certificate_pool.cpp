#include "sim/certificate_pool.hpp"

#include <fmt/core.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "base/text.hpp"
#include "pki/openssl.hpp"

namespace webhook_init::sim {
namespace {

std::map<std::string, pki::Issued> by_request;
std::map<std::string, pki::Chain> by_fingerprint;
std::map<int, pki::Authority> authorities;

pki::Authority new_authority(const std::string& name) {
  const pki::Key key = pki::Key::generate("ecdsa-p256");
  const pki::Owned<X509, X509_free> x509(X509_new());
  const pki::Owned<X509_EXTENSION, X509_EXTENSION_free> is_ca(
      X509V3_EXT_nconf_nid(nullptr, nullptr, NID_basic_constraints, "critical,CA:TRUE"));
  X509_NAME* subject = X509_get_subject_name(x509.get());
  pki::require(
      X509_set_version(x509.get(), X509_VERSION_3) == 1 &&
          ASN1_INTEGER_set(X509_get_serialNumber(x509.get()), 1) == 1 &&
          X509_NAME_add_entry_by_NID(subject, NID_commonName, MBSTRING_UTF8,
                                     reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
          X509_set_issuer_name(x509.get(), subject) == 1 && X509_set_pubkey(x509.get(), key.get()) == 1 &&
          ASN1_TIME_set_string(X509_getm_notBefore(x509.get()), "200101000000Z") == 1 &&
          ASN1_TIME_set_string(X509_getm_notAfter(x509.get()), "490101000000Z") == 1 &&
          X509_add_ext(x509.get(), is_ca.get(), -1) == 1 &&
          X509_sign(x509.get(), key.get(), EVP_sha256()) > 0,
      "make a CA");
  const pki::Certificate ca = pki::Certificate::from(*x509);
  return {{pki::Chain({ca}), key}, ca};
}

}  // namespace

const pki::Authority& CertificatePool::authority(int company_ca) {
  if (!authorities.contains(company_ca))
    authorities.emplace(company_ca, new_authority(fmt::format("company {}", company_ca)));
  return authorities.at(company_ca);
}

pki::Issued CertificatePool::issue(const pki::Request& request, std::optional<int> company_ca) {
  pki::Request dated = request;
  std::ranges::sort(dated.names);
  dated.now = std::chrono::floor<std::chrono::days>(request.now);
  dated.end = dated.now + (request.end - request.now);
  std::string key = fmt::format("{} {} {} {} {}", join(dated.names), dated.secret, dated.key_type,
                                dated.now.time_since_epoch().count(), dated.end.time_since_epoch().count());
  key += fmt::format(" {} {}", dated.for_directory, company_ca.value_or(-1));
  key += fmt::format(" {}", issued_[key]++);
  if (!by_request.contains(key)) {
    const pki::Issued issued =
        company_ca ? pki::issue(dated, authority(*company_ca)) : pki::issue_self_signed(dated);
    const pki::Chain& chain = by_request.emplace(key, issued).first->second.key_pair.chain;
    by_fingerprint.emplace(chain.leaf().fingerprint(), chain);
  }
  return by_request.at(key);
}

void CertificatePool::share(pki::ParsedKeyPair& pair) {
  if (pair.chain) pair.chain = by_fingerprint.at(pair.fingerprint());
}

}  // namespace webhook_init::sim
