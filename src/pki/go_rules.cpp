#include "pki/go_rules.hpp"

#include <fmt/core.h>
#include <openssl/core_names.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "pki/constraints.hpp"
#include "pki/extensions.hpp"
#include "pki/go_syntax.hpp"

namespace webhook_init::pki {
namespace {

constexpr int fewest_rsa_bits = 1024;
constexpr int most_rsa_bits_in_tls = 8192;
constexpr int most_exponent_bits = 31;
constexpr int fewest_curve_bits_in_tls = 256;

bool is_usable(const EVP_PKEY* key) {
  const int kind = key == nullptr ? EVP_PKEY_NONE : EVP_PKEY_get_base_id(key);
  if (kind != EVP_PKEY_RSA) return kind == EVP_PKEY_EC || kind == EVP_PKEY_ED25519;
  BIGNUM* exponent = nullptr;
  require(EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_RSA_E, &exponent) == 1, "read an RSA key");
  const Owned<BIGNUM, BN_free> owner(exponent);
  return EVP_PKEY_get_bits(key) >= fewest_rsa_bits && BN_num_bits(exponent) <= most_exponent_bits;
}

std::string why_go_rejects_key(const Certificate& certificate) {
  return fmt::format(
      "the API server cannot use the {} key of {}; reissue it with ECDSA P-256 or P-384, or with plain RSA "
      "of 2048 to 8192 bits and the exponent 65537",
      certificate.key_type(), certificate.subject());
}

bool has_accepted_signature(const Certificate& certificate) {
  const int kind = X509_get_signature_nid(certificate.get());
  if (kind == NID_rsassaPss) {
    // Go wants what TLS wants: SHA-2, the same hash for the mask, and a salt as long as the hash.
    std::uint32_t flags = 0;
    return X509_get_signature_info(certificate.get(), nullptr, nullptr, nullptr, &flags) == 1 &&
           (flags & X509_SIG_INFO_TLS) != 0;
  }
  constexpr std::array accepted{NID_sha256WithRSAEncryption,
                                NID_sha384WithRSAEncryption,
                                NID_sha512WithRSAEncryption,
                                NID_ecdsa_with_SHA256,
                                NID_ecdsa_with_SHA384,
                                NID_ecdsa_with_SHA512,
                                NID_ED25519};
  return std::ranges::count(accepted, kind) > 0;
}

/// Go also counts as unknown an extension with kinds of names that it would have to overlook.
bool is_understood(const X509& x509, int kind) {
  if (kind == NID_name_constraints) {
    const auto constraints = name_constraints(x509);
    return std::ranges::all_of(subtrees_of(constraints.get()),
                               [](const auto* subtree) { return go_knows_name(*subtree->base); });
  }
  if (kind != NID_subject_alt_name) return go_knows_extension(kind);
  const auto names = alternative_names(x509);
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    if (go_knows_name(*sk_GENERAL_NAME_value(names.get(), index))) return true;
  }
  return false;
}

/// What holds for every certificate on a path. Nobody checks the signature of a root CA.
std::string why_go_rejects_link(const Certificate& link, bool is_root_ca, Purpose purpose) {
  if (std::string why = link.why_unreadable(); !why.empty()) return why;
  for (int index = 0; index < X509_get_ext_count(link.get()); ++index) {
    X509_EXTENSION* extension = X509_get_ext(link.get(), index);
    const ASN1_OBJECT* id = X509_EXTENSION_get_object(extension);
    if (X509_EXTENSION_get_critical(extension) == 0 || is_understood(*link.get(), OBJ_obj2nid(id))) continue;
    return fmt::format(
        "{} has a critical {} extension{}; reissue it without that, or with the extension not critical",
        link.subject(), name_of(id),
        go_knows_extension(OBJ_obj2nid(id))
            ? " with a kind of name that the API server does not know, such as a directory name"
            : ", which the API server does not know");
  }
  if (purpose == Purpose::server && !allows_server_auth(link)) {
    return fmt::format("the extended key usage of {} lacks serverAuth; reissue it with that usage",
                       link.subject());
  }
  if (!is_root_ca && !has_accepted_signature(link)) {
    return fmt::format(
        "{} is signed with {}, which the API server does not accept; reissue it with SHA-256 (for RSA-PSS, "
        "with a salt as long as the hash)",
        link.subject(), name_of(X509_get0_tbs_sigalg(link.get())->algorithm));
  }
  return {};
}

std::string why_go_rejects_names(const Certificate& certificate, std::span<const Certificate> above) {
  for (const Certificate& ca : above) {
    if (const auto name = forbidden_name(ca, certificate)) {
      return fmt::format(
          "the name constraints of {} forbid the name {} in {}; leave it out, or use another CA",
          ca.subject(), *name, certificate.subject());
    }
  }
  return {};
}

}  // namespace

bool allows_server_auth(const Certificate& certificate) {
  const auto usages =
      extension_of<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free>(*certificate.get(), NID_ext_key_usage);
  for (int index = 0; index < sk_ASN1_OBJECT_num(usages.get()); ++index) {
    const int usage = OBJ_obj2nid(sk_ASN1_OBJECT_value(usages.get(), index));
    if (usage == NID_server_auth || usage == NID_anyExtendedKeyUsage) return true;
  }
  return sk_ASN1_OBJECT_num(usages.get()) <= 0;
}

std::string why_go_rejects_cas(const Bundle& cas, Purpose purpose) {
  for (std::size_t below = 0; below < cas.size(); ++below) {
    const Certificate& ca = cas[below];
    const bool is_root_ca = below + 1 == cas.size();
    if (std::string why = ca.why_unreadable(); !why.empty()) return why;
    // Before version 3 there were no extensions to say so, which Go forgives in a root CA alone.
    if (!ca.may_sign() || (!is_root_ca && X509_get_version(ca.get()) != X509_VERSION_3)) {
      return fmt::format("{} is not a CA: it needs basicConstraints CA:TRUE and the keyCertSign usage",
                         ca.subject());
    }
    if (std::string why = why_go_rejects_link(ca, is_root_ca, purpose); !why.empty()) return why;
    if (!is_usable(X509_get0_pubkey(ca.get()))) return why_go_rejects_key(ca);
    // Unlike OpenSSL, Go also counts an intermediate that has its issuer's subject.
    const long limit = X509_get_pathlen(ca.get());
    if (limit >= 0 && std::cmp_greater(below, limit)) {
      return fmt::format("the path length of {} allows {} CAs below it, not {}; sign with a CA higher up",
                         ca.subject(), limit, below);
    }
    if (std::string why = why_go_rejects_names(ca, std::span(cas).subspan(below + 1)); !why.empty())
      return why;
  }
  return {};
}

std::string why_go_rejects_path(const Bundle& path, Purpose purpose) {
  const Bundle cas(path.begin() + 1, path.end());
  std::string why = why_go_rejects_cas(cas, purpose);
  if (why.empty()) why = why_go_rejects_link(path.front(), cas.empty(), purpose);
  return why.empty() ? why_go_rejects_names(path.front(), cas) : why;
}

std::string why_go_rejects_handshake(const Bundle& presented) {
  for (const Certificate& certificate : presented) {
    if (std::string why = certificate.why_unreadable(); !why.empty()) return why;
    const EVP_PKEY* key = X509_get0_pubkey(certificate.get());
    if (key != nullptr && EVP_PKEY_get_base_id(key) == EVP_PKEY_RSA &&
        EVP_PKEY_get_bits(key) > most_rsa_bits_in_tls) {
      return why_go_rejects_key(certificate);
    }
  }
  const EVP_PKEY* key = X509_get0_pubkey(presented.front().get());
  const bool usable = is_usable(key) && (EVP_PKEY_get_base_id(key) != EVP_PKEY_EC ||
                                         EVP_PKEY_get_bits(key) >= fewest_curve_bits_in_tls);
  return usable ? "" : why_go_rejects_key(presented.front());
}

}  // namespace webhook_init::pki
