#pragma once

#include <openssl/types.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>

namespace webhook_init::pki {

inline constexpr std::string_view default_key_type = "ecdsa-p256";
inline constexpr std::string_view key_types =
    "ecdsa-p256, ecdsa-p384, ecdsa-p521, ed25519, rsa-2048 to rsa-8192";
/// As in cert-manager, pkcs1 means SEC 1 for an ECDSA key, and PKCS #8 for an Ed25519 key, which has no
/// other.
inline constexpr std::array<std::string_view, 2> key_encodings{"pkcs8", "pkcs1"};

/// Whether it is one of `key_types`.
bool is_key_type(std::string_view type);

/// The number in one of `key_types`.
int key_bits(std::string_view type);

/// As in `key_types`, also for a key that we would not make.
std::string key_type_of(const EVP_PKEY* key);

/// A private key. Immutable, and cheap to copy.
class Key {
 public:
  /// `type` is one of `key_types`. The PEM is PKCS#8.
  static Key generate(std::string_view type);
  /// The first PKCS#8, PKCS#1 or SEC1 key in `text`, which must go with `certified`. Throws an Error that
  /// completes "the key ...".
  static Key parse(std::string_view text, const EVP_PKEY* certified);

  /// In the encoding that it came in.
  const std::string& pem() const { return pem_; }
  /// `encoding` is one of `key_encodings`.
  Key encoded_as(std::string_view encoding) const;
  bool is_encoded_as(std::string_view encoding) const;
  EVP_PKEY* get() const { return key_.get(); }

 private:
  explicit Key(EVP_PKEY* key);

  std::shared_ptr<EVP_PKEY> key_;
  std::string pem_;
};

}  // namespace webhook_init::pki
