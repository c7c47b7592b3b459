#include "pki/issue.hpp"

#include <openssl/bn.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "base/error.hpp"
#include "pki/constraints.hpp"
#include "pki/go_rules.hpp"
#include "pki/subject.hpp"
#include "pki/usages.hpp"

namespace webhook_init::pki {
namespace {

using GeneralName = Owned<GENERAL_NAME, GENERAL_NAME_free>;

GeneralName general_name(int type, const std::string& name) {
  GeneralName item(a2i_GENERAL_NAME(nullptr, nullptr, nullptr, type, name.c_str(), 0));
  require(item != nullptr, "encode a name");
  return item;
}

GeneralName general_name(const std::string& host) {
  return general_name(parse_address(host) ? GEN_IPADD : GEN_DNS, host);
}

/// A certificate under construction.
class CertificateBuilder {
 public:
  CertificateBuilder(const Key& key, Validity validity) {
    const Owned<BIGNUM, BN_free> serial(BN_new());
    constexpr int serial_bits = 127;
    require(
        x509_ && serial && BN_rand(serial.get(), serial_bits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
            BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(get())) != nullptr &&
            X509_set_version(get(), X509_VERSION_3) == 1 && X509_set_pubkey(get(), key.get()) == 1 &&
            ASN1_TIME_set(X509_getm_notBefore(get()), validity.start.time_since_epoch().count()) != nullptr &&
            ASN1_TIME_set(X509_getm_notAfter(get()), validity.end.time_since_epoch().count()) != nullptr,
        "start a certificate");
    suffix_ = BN_mod_word(serial.get(), 1UL << 48U);
  }

  /// Verifiers find an issuer by its subject, so no two of ours share one.
  void set_subject(std::string_view role) {
    const std::string name = fmt::format("webhook-init {} {:012x}", role, suffix_);
    require(X509_NAME_add_entry_by_NID(X509_get_subject_name(get()), NID_commonName, MBSTRING_UTF8,
                                       reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1,
            "name a certificate");
  }

  void set_subject(const X509_NAME* subject) {
    require(subject != nullptr && X509_set_subject_name(get(), subject) == 1, "name a certificate");
    extend(NID_netscape_comment, std::string(our_comment).c_str());
  }

  /// With no `issuer`, it signs itself. Certificates that `renewed` has signed name its key identifier.
  void set_issuer(const Certificate* issuer, const Certificate* renewed = nullptr) {
    X509* signer = issuer != nullptr ? issuer->get() : get();
    require(X509_set_issuer_name(get(), X509_get_subject_name(signer)) == 1, "name a certificate");
    X509V3_set_ctx(&context_, signer, get(), nullptr, nullptr, 0);
    const int kept =
        renewed == nullptr ? -1 : X509_get_ext_by_NID(renewed->get(), NID_subject_key_identifier, -1);
    if (kept < 0) extend(NID_subject_key_identifier, "hash");
    require(kept < 0 || X509_add_ext(get(), X509_get_ext(renewed->get(), kept), -1) == 1,
            "extend a certificate");
    if (issuer != nullptr) extend(NID_authority_key_identifier, "keyid,issuer");
  }

  void extend(int kind, const char* value) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_nconf_nid(nullptr, &context_, kind, value));
    require(extension && X509_add_ext(get(), extension.get(), -1) == 1, "extend a certificate");
  }

  void set_usages(const Items& usages) { add_usages(*x509_, usages); }

  // Built item by item, since OpenSSL's text form would give meaning to characters in a name.
  void set_names(const Names& hosts, const Items& uris, const Items& emails) {
    const Owned<GENERAL_NAMES, GENERAL_NAMES_free> all(GENERAL_NAMES_new());
    const auto add = [&](GeneralName name) {
      require(sk_GENERAL_NAME_push(all.get(), name.release()) > 0, "add a name");
    };
    for (const std::string& host : hosts) add(general_name(host));
    for (const std::string& uri : uris) add(general_name(GEN_URI, uri));
    for (const std::string& email : emails) add(general_name(GEN_EMAIL, email));
    if (sk_GENERAL_NAME_num(all.get()) == 0) return;
    // RFC 5280 asks for this, and Java insists.
    const int critical = X509_NAME_entry_count(X509_get_subject_name(get())) == 0 ? 1 : 0;
    require(X509_add1_ext_i2d(get(), NID_subject_alt_name, all.get(), critical, X509V3_ADD_DEFAULT) == 1,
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
  BN_ULONG suffix_ = 0;
};

/// The URI by which a single-use CA says where its certificate is.
Items place_of(const Request& request) {
  if (request.for_directory) return {std::string(directory_uri)};
  return request.secret.empty() ? Items() : Items{std::string(secret_uri_prefix) + request.secret};
}

/// With no `authority`, it signs itself.
KeyPair make_key_pair(const Request& request, const Authority* authority) {
  const Profile& profile = request.profile;
  const Certificate* renewed = request.renewed_ca ? &request.renewed_ca->chain.leaf() : nullptr;
  const Key key = (request.renewed_ca ? request.renewed_ca->key : Key::generate(request.key_type))
                      .encoded_as(profile.key_encoding.value_or("pkcs8"));
  CertificateBuilder builder(key,
                             {request.now - backdating,
                              authority == nullptr ? request.end : std::min(request.end, authority->end())});
  if (renewed != nullptr && profile.subject.value_or(renewed->subject()) == renewed->subject()) {
    builder.set_subject(X509_get_subject_name(renewed->get()));
  } else if (profile.subject) {
    builder.set_subject(parse_subject(*profile.subject).get());
  } else {
    builder.set_subject(profile.is_ca ? "lasting CA" : "server");
  }
  builder.set_issuer(authority == nullptr ? nullptr : &authority->signer.chain.leaf(), renewed);
  const Items usages = usages_for(profile, request.key_type);
  builder.extend(NID_basic_constraints, profile.is_ca ? "critical,CA:TRUE" : "critical,CA:FALSE");
  builder.set_usages(usages);
  // A lasting CA does not name its Secret: the caBundles that hold it are those of the certificates under it.
  builder.set_names(request.names, profile.uris.value_or(Items()), profile.emails.value_or(Items()));
  Bundle chain{builder.sign(authority == nullptr ? key : authority->signer.key)};
  if (authority != nullptr) {
    chain = merged(chain, authority->signer.chain.certificates());
    if (X509_self_signed(authority->root_ca.get(), 0) == 1) chain.pop_back();
  }
  return {Chain(chain, allows(usages, "server-auth") ? Purpose::server : Purpose::any), key};
}

}  // namespace

Authority Authority::from(const KeyPair& signer, const Bundle& roots, Time now, Purpose purpose) {
  Bundle path{signer.chain.leaf()};
  const Bundle known = unexpired(merged(signer.chain.certificates(), roots), now);
  while (!path.back().is_root()) {
    const Bundle rest = without(known, path);
    const auto issuer =
        std::ranges::find_if(rest, [&](const auto& one) { return path.back().is_signed_by(one); });
    if (issuer == rest.end()) break;
    path.push_back(*issuer);
  }
  if (const std::string why = why_go_rejects_cas(path, purpose); !why.empty())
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
  return {.key_pair = make_key_pair(request, &authority), .root_ca = authority.root_ca};
}

Issued issue_self_signed(const Request& request) {
  if (request.profile.is_ca) {
    const KeyPair ca = make_key_pair(request, nullptr);
    return {.key_pair = ca, .root_ca = ca.chain.leaf()};
  }
  const Key key = Key::generate(request.key_type);
  CertificateBuilder builder(key, {request.now - backdating, request.end});
  builder.set_subject("CA");
  builder.set_issuer(nullptr);
  builder.extend(NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
  builder.set_usages({std::string(signs_certificates)});
  builder.set_names({}, place_of(request), {});
  const Certificate root = builder.sign(key);
  return issue(request, {.signer = {Chain({root}), key}, .root_ca = root});
}

}  // namespace webhook_init::pki
