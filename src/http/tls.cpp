#include "http/tls.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <vector>

#include "base/error.hpp"
#include "http/route.hpp"

namespace webhook_init::http {
namespace {

struct Free {
  void operator()(BIO* object) const { BIO_free(object); }
  void operator()(X509* object) const { X509_free(object); }
  void operator()(EVP_PKEY* object) const { EVP_PKEY_free(object); }
};

template <typename Object>
using Owned = std::unique_ptr<Object, Free>;

Owned<BIO> reader_of(const std::string& text) {
  return Owned<BIO>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

/// Without it OpenSSL would ask on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

/// Skips what is not a certificate, as Go does.
std::vector<Owned<X509>> read_certificates(const std::string& pem) {
  const Owned<BIO> reader = reader_of(pem);
  std::vector<Owned<X509>> certificates;
  while (BIO_eof(reader.get()) == 0) {
    Owned<X509> certificate(PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr));
    if (certificate) certificates.push_back(std::move(certificate));
  }
  ERR_clear_error();
  return certificates;
}

/// OpenSSL settles for the first CA with the right name, but while a cluster's CA is being replaced
/// two have that name, and old ones have no key identifiers to tell them apart.
int signed_by(X509_STORE_CTX* /*verification*/, X509* certificate, X509* issuer) {
  ERR_set_mark();
  const bool issued = X509_check_issued(issuer, certificate) == X509_V_OK &&
                      X509_verify(certificate, X509_get0_pubkey(issuer)) == 1;
  ERR_pop_to_mark();
  return issued ? 1 : 0;
}

void trust(SSL_CTX* context, const std::string& ca_bundle) {
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM* rules = SSL_CTX_get0_param(context);
  X509_VERIFY_PARAM_set_flags(rules, X509_V_FLAG_PARTIAL_CHAIN);
  if (ca_bundle.empty()) {
    SSL_CTX_set_default_verify_paths(context);
    return;
  }
  const std::vector<Owned<X509>> certificates = read_certificates(ca_bundle);
  if (certificates.empty()) {
    throw Error(
        reason::cluster_access_invalid,
        "the cluster's certificate authority holds no PEM certificate; check certificate-authority in the "
        "kubeconfig, or the service account's ca.crt");
  }
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  for (const Owned<X509>& certificate : certificates) X509_STORE_add_cert(store, certificate.get());
  if (certificates.size() > 1) X509_STORE_set_check_issued(store, signed_by);
}

void identify(SSL_CTX* context, const std::string& certificate_pem, const std::string& key_pem) {
  const std::vector<Owned<X509>> chain = read_certificates(certificate_pem);
  if (chain.empty() || SSL_CTX_use_certificate(context, chain.front().get()) != 1) {
    throw Error(reason::cluster_access_invalid,
                "the client certificate is not a usable PEM certificate; check the kubeconfig's user");
  }
  for (std::size_t i = 1; i < chain.size(); ++i) SSL_CTX_add1_chain_cert(context, chain[i].get());

  const Owned<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(reader_of(key_pem).get(), nullptr, no_passphrase, nullptr));
  if (!key)
    throw Error(reason::cluster_access_invalid,
                "the client key is not an unencrypted PEM private key; check the kubeconfig's user");
  if (SSL_CTX_use_PrivateKey(context, key.get()) != 1 || SSL_CTX_check_private_key(context) != 1) {
    throw Error(reason::cluster_access_invalid,
                "the client key does not belong to the client certificate; check the kubeconfig's user");
  }
}

}  // namespace

void FreeTls::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }
void FreeTls::operator()(SSL* session) const { SSL_free(session); }

TlsContext::TlsContext(const Endpoint& endpoint) : context_(SSL_CTX_new(TLS_client_method())) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // Debian's level 2 refuses the 1024-bit RSA keys that kubectl accepts.
  SSL_CTX_set_security_level(context, 1);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
  if (!endpoint.skip_verification) trust(context, endpoint.ca_bundle);
  if (!endpoint.client_certificate.empty())
    identify(context, endpoint.client_certificate, endpoint.client_key);
}

TlsSession TlsContext::session_for(std::string name) const {
  TlsSession session(SSL_new(context_.get()));
  if (!session) throw std::bad_alloc();
  if (name.ends_with('.')) name.pop_back();
  X509_VERIFY_PARAM* rules = SSL_get0_param(session.get());
  X509_VERIFY_PARAM_set_hostflags(rules,
                                  X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  // To OpenSSL an empty name matches every certificate, and one with a leading dot every subdomain.
  const bool accepted = is_ip_address(name)
                            ? X509_VERIFY_PARAM_set1_ip_asc(rules, name.c_str()) == 1
                            : !name.empty() && !name.starts_with('.') &&
                                  X509_VERIFY_PARAM_set1_host(rules, name.data(), name.size()) == 1 &&
                                  SSL_set_tlsext_host_name(session.get(), name.c_str()) == 1;
  if (!accepted)
    throw Error(reason::cluster_access_invalid,
                "\"{}\" cannot be a TLS server name; give a DNS name or an IP address", name);
  return session;
}

std::optional<std::string> untrusted_reason(const SSL& session, const std::string& name) {
  const long result = SSL_get_verify_result(&session);
  if (result == X509_V_OK || SSL_get_verify_mode(&session) == SSL_VERIFY_NONE) return std::nullopt;
  const char* reason = X509_verify_cert_error_string(result);
  switch (result) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return fmt::format(
          "its certificate is not for {}; check the address, or set tls-server-name in the kubeconfig to a "
          "name that the certificate has",
          name);
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
      return "its certificate is self-signed, or has the same subject as its CA; if it is the right one, add "
             "it to the bundle in certificate-authority, ahead of the CA";
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return fmt::format("{}; check this machine's clock and the dates of the cluster's certificates",
                         reason);
    default:
      return fmt::format(
          "{}; check that certificate-authority in the kubeconfig, or the service account's ca.crt, is this "
          "cluster's, and that no proxy intercepts TLS",
          reason);
  }
}

std::optional<std::string_view> lasting_tls_problem(unsigned long code) {
  if (ERR_GET_LIB(code) != ERR_LIB_SSL) return std::nullopt;
  switch (ERR_GET_REASON(code)) {
    case SSL_R_WRONG_VERSION_NUMBER:
      return "it does not speak TLS; check the port, and whether the URL should start with http://";
    case SSL_R_UNSUPPORTED_PROTOCOL:
    case SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
      return "it offers neither TLS 1.2 nor TLS 1.3; enable one of them there";
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED:
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
      return "it wants a client certificate that it trusts; check client-certificate in the kubeconfig";
    default:
      return std::nullopt;
  }
}

std::string peer_chain(const SSL& session) {
  const Owned<BIO> writer(BIO_new(BIO_s_mem()));
  const STACK_OF(X509)* chain = SSL_get_peer_cert_chain(&session);
  for (int i = 0; i < sk_X509_num(chain); ++i) PEM_write_bio_X509(writer.get(), sk_X509_value(chain, i));
  char* text = nullptr;
  const long length = BIO_get_mem_data(writer.get(), &text);
  return {text, text + length};
}

}  // namespace webhook_init::http
