#include "pki/key.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "pki/openssl.hpp"
#include "pki/pem.hpp"

namespace webhook_init::pki {

int key_bits(std::string_view type) {
  int bits = 0;
  std::from_chars(type.begin() + std::min(type.find_first_of("0123456789"), type.size()), type.end(), bits);
  return bits;
}

bool is_key_type(std::string_view type) {
  const int bits = key_bits(type);
  // OpenSSL makes no key with an odd number of bits.
  if (type == fmt::format("rsa-{}", bits)) return bits >= 2048 && bits <= 8192 && bits % 2 == 0;
  return type == "ecdsa-p256" || type == "ecdsa-p384" || type == "ecdsa-p521" || type == "ed25519";
}

std::string key_type_of(const EVP_PKEY* key) {
  if (key == nullptr) return "unknown";
  const int bits = EVP_PKEY_get_bits(key);
  if (EVP_PKEY_get_base_id(key) == EVP_PKEY_EC) return fmt::format("ecdsa-p{}", bits);
  if (EVP_PKEY_get_base_id(key) == EVP_PKEY_RSA) return fmt::format("rsa-{}", bits);
  return lower(OBJ_nid2sn(EVP_PKEY_get_base_id(key)));
}

Key::Key(EVP_PKEY* key) : key_(key, EVP_PKEY_free) {}

Key Key::generate(std::string_view type) {
  const int bits = key_bits(type);
  Key key(type == "ed25519"         ? EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519")
          : type.starts_with("rsa") ? EVP_RSA_gen(bits)
                                    : EVP_EC_gen(fmt::format("P-{}", bits).c_str()));
  require(key.get() != nullptr, "generate a key");
  return key.encoded_as("pkcs8");
}

Key Key::parse(std::string_view text, const EVP_PKEY* certified) {
  for (const PemBlock& block : read_pem(text)) {
    if (!block.label.ends_with("PRIVATE KEY")) continue;
    if (block.has_headers || block.label.starts_with("ENCRYPTED")) {
      throw Error(reason::input_invalid,
                  "is encrypted; store it without a passphrase (openssl pkey -in KEY)");
    }
    const auto* der = reinterpret_cast<const unsigned char*>(block.der.data());
    // Given the type, OpenSSL tries one decoder and not dozens.
    const int type = certified == nullptr ? EVP_PKEY_NONE : EVP_PKEY_get_base_id(certified);
    Key key(d2i_PrivateKey(type, nullptr, &der, static_cast<long>(block.der.size())));
    const bool matches = key.get() != nullptr && EVP_PKEY_eq(certified, key.get()) == 1;
    ERR_clear_error();
    if (!matches)
      throw Error(reason::input_invalid, "does not match the certificate (in a chain, the first one)");
    key.pem_ = write_pem(block.label, block.der);
    return key;
  }
  throw Error(reason::input_invalid, "is not a private key in PEM (PKCS#8, PKCS#1 or SEC1)");
}

bool Key::is_encoded_as(std::string_view encoding) const {
  const bool wants_pkcs8 = encoding == "pkcs8" || EVP_PKEY_get_base_id(get()) == EVP_PKEY_ED25519;
  return !pem_.empty() && pem_.starts_with("-----BEGIN PRIVATE KEY-----") == wants_pkcs8;
}

Key Key::encoded_as(std::string_view encoding) const {
  if (is_encoded_as(encoding)) return *this;
  const auto write = encoding == "pkcs8" ? PEM_write_bio_PrivateKey : PEM_write_bio_PrivateKey_traditional;
  const auto output = new_buffer();
  require(write(output.get(), get(), nullptr, nullptr, 0, nullptr, nullptr) == 1, "encode a key");
  Key key = *this;
  key.pem_ = text_of(*output);
  return key;
}

}  // namespace webhook_init::pki
