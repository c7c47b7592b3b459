#include "pki/key.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "pki/openssl.hpp"
#include "pki/pem.hpp"

namespace webhook_init::pki {

int key_bits(std::string_view type) {
  return std::stoi(std::string(type.substr(type.find_first_of("0123456789"))));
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
  Key key(type.starts_with("rsa") ? EVP_RSA_gen(bits) : EVP_EC_gen(fmt::format("P-{}", bits).c_str()));
  require(key.get() != nullptr, "generate a key");
  const auto output = new_buffer();
  require(PEM_write_bio_PrivateKey(output.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1,
          "encode a key");
  key.pem_ = text_of(*output);
  return key;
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

std::string Key::traditional_pem() const {
  const auto output = new_buffer();
  require(
      PEM_write_bio_PrivateKey_traditional(output.get(), get(), nullptr, nullptr, 0, nullptr, nullptr) == 1,
      "encode a key");
  return text_of(*output);
}

}  // namespace webhook_init::pki
