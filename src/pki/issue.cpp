#include "pki/issue.hpp"

#include <openssl/bn.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "base/error.hpp"
#include "pki/constraints.hpp"
#include "pki/go_rules.hpp"
#include "pki/openssl.hpp"

namespace webhook_init::pki {
namespace {

Owned<GENERAL_NAME, GENERAL_NAME_free> general_name(const std::string& name) {
  const bool is_uri = name.starts_with(secret_uri_prefix) || name == directory_uri;
  const int type = is_uri ? GEN_URI : parse_address(name) ? GEN_IPADD : GEN_DNS;
  Owned<GENERAL_NAME, GENERAL_NAME_free> item(
      a2i_GENERAL_NAME(nullptr, nullptr, nullptr, type, name.c_str(), 0));
  require(item != nullptr, "encode a name");
  return item;
}

/// A certificate under construction.
class CertificateBuilder {
 public:
  /// With no `issuer`, it signs itself.
  CertificateBuilder(std::string_view role, const Key& key, Validity validity, const Certificate* issuer) {
    const Owned<BIGNUM, BN_free> serial(BN_new());
    constexpr int serial_bits = 127;
    require(
        x509_ && serial && BN_rand(serial.get(), serial_bits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
            BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(get())) != nullptr &&
            X509_set_version(get(), X509_VERSION_3) == 1 && X509_set_pubkey(get(), key.get()) == 1 &&
            ASN1_TIME_set(X509_getm_notBefore(get()), validity.start.time_since_epoch().count()) != nullptr &&
            ASN1_TIME_set(X509_getm_notAfter(get()), validity.end.time_since_epoch().count()) != nullptr,
        "start a certificate");
    // Verifiers find an issuer by its subject, so no two may share one.
    const std::string name =
        fmt::format("webhook-init {} {:012x}", role, BN_mod_word(serial.get(), 1UL << 48U));
    X509* signer = issuer != nullptr ? issuer->get() : get();
    require(
        X509_NAME_add_entry_by_NID(X509_get_subject_name(get()), NID_commonName, MBSTRING_UTF8,
                                   reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
            X509_set_issuer_name(get(), X509_get_subject_name(signer)) == 1,
        "name a certificate");
    X509V3_set_ctx(&context_, signer, get(), nullptr, nullptr, 0);
    extend(NID_subject_key_identifier, "hash");
    if (issuer != nullptr) extend(NID_authority_key_identifier, "keyid,issuer");
  }

  void extend(int kind, const char* value) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_nconf_nid(nullptr, &context_, kind, value));
    require(extension && X509_add_ext(get(), extension.get(), -1) == 1, "extend a certificate");
  }

  // Built item by item, since OpenSSL's text form would give meaning to characters in a name.
  void name(const Names& names) {
    const Owned<GENERAL_NAMES, GENERAL_NAMES_free> all(GENERAL_NAMES_new());
    for (const std::string& name : names) {
      require(sk_GENERAL_NAME_push(all.get(), general_name(name).release()) > 0, "add a name");
    }
    if (names.empty()) return;
    require(X509_add1_ext_i2d(get(), NID_subject_alt_name, all.get(), 0, X509V3_ADD_DEFAULT) == 1,
            "add names");
  }

  Certificate sign(const Key& key) {
    const std::string type = key_type_of(key.get());
    const EVP_MD* digest = type.starts_with("ed") ? nullptr
                           : type == "ecdsa-p384" ? EVP_sha384()
                           : type == "ecdsa-p521" ? EVP_sha512()
                                                  : EVP_sha256();
    require(X509_sign(get(), key.get(), digest) > 0, "sign a certificate");
    return Certificate::from(*x509_);
  }

 private:
  X509* get() const { return x509_.get(); }

  Owned<X509, X509_free> x509_{X509_new()};
  X509V3_CTX context_{};
};

}  // namespace

Authority Authority::from(const KeyPair& signer, const Bundle& roots, Time now) {
  Bundle path{signer.chain.leaf()};
  const Bundle known = unexpired(merged(signer.chain.certificates(), roots), now);
  while (!path.back().is_root()) {
    const Bundle rest = without(known, path);
    const auto issuer =
        std::ranges::find_if(rest, [&](const auto& one) { return path.back().is_signed_by(one); });
    if (issuer == rest.end()) break;
    path.push_back(*issuer);
  }
  if (const std::string why = objection_to_cas(path); !why.empty())
    throw Error(reason::issuer_invalid, "{}", why);
  for (const Certificate& link : path) {
    if (const std::string why = link.why_outdated(now); !why.empty())
      throw Error(reason::issuer_invalid, "{}", why);
  }
  return {.signer = {Chain(path), signer.key}, .root_ca = path.back()};
}

Time Authority::end() const {
  const auto end_of = [](const Certificate& link) { return link.validity().end; };
  return end_of(std::ranges::min(signer.chain.certificates(), {}, end_of));
}

bool permits(const Bundle& ca_path, const std::string& name) {
  const auto item = general_name(name);
  return std::ranges::all_of(ca_path, [&](const Certificate& ca) { return allows(ca, *item); });
}

Issued issue(const Request& request, const Authority& authority) {
  const Key key = Key::generate(request.key_type);
  CertificateBuilder builder("server", key,
                             {request.now - backdating, std::min(request.end, authority.end())},
                             &authority.signer.chain.leaf());
  builder.extend(NID_basic_constraints, "critical,CA:FALSE");
  builder.extend(NID_key_usage, request.key_type.starts_with("rsa")
                                    ? "critical,digitalSignature,keyEncipherment"
                                    : "critical,digitalSignature");
  builder.extend(NID_ext_key_usage, "serverAuth");
  builder.name(request.names);
  Bundle chain{builder.sign(authority.signer.key)};
  chain = merged(chain, authority.signer.chain.certificates());
  if (X509_self_signed(authority.root_ca.get(), 0) == 1) chain.pop_back();
  return {.key_pair = {Chain(chain), key}, .root_ca = authority.root_ca};
}

Issued issue_self_signed(const Request& request) {
  const Key key = Key::generate(request.key_type);
  CertificateBuilder builder("CA", key, {request.now - backdating, request.end}, nullptr);
  builder.extend(NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
  builder.extend(NID_key_usage, "critical,keyCertSign");
  if (!request.secret.empty()) builder.name({std::string(secret_uri_prefix) + request.secret});
  if (request.for_directory) builder.name({std::string(directory_uri)});
  const Certificate root = builder.sign(key);
  return issue(request, {.signer = {Chain({root}), key}, .root_ca = root});
}

}  // namespace webhook_init::pki
