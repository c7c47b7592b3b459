#include "pki/outputs.hpp"

#include <openssl/err.h>
#include <openssl/pkcs12.h>

#include "pki/openssl.hpp"
#include "pki/pem.hpp"

namespace webhook_init::pki {
namespace {

using Keystore = Owned<PKCS12, PKCS12_free>;

void free_certificates(STACK_OF(X509) * stack) { sk_X509_pop_free(stack, X509_free); }
void free_bags(STACK_OF(PKCS12_SAFEBAG) * stack) { sk_PKCS12_SAFEBAG_pop_free(stack, PKCS12_SAFEBAG_free); }
void free_safes(STACK_OF(PKCS7) * stack) { sk_PKCS7_pop_free(stack, PKCS7_free); }

bool has_format(const Profile& profile, const char* format) {
  return profile.outputs && profile.outputs->contains(format);
}

/// The leaf first, if it has a key. Nothing if the password does not open it.
std::optional<Bundle> certificates_in_keystore(std::string_view bytes, const std::string& password) {
  const auto* der = reinterpret_cast<const unsigned char*>(bytes.data());
  const Keystore store(d2i_PKCS12(nullptr, &der, static_cast<long>(bytes.size())));
  EVP_PKEY* key = nullptr;
  X509* leaf = nullptr;
  STACK_OF(X509)* rest = nullptr;
  const bool opened = store && PKCS12_mac_present(store.get()) == 1 &&
                      PKCS12_parse(store.get(), password.c_str(), &key, &leaf, &rest) == 1;
  ERR_clear_error();
  if (!opened) return std::nullopt;
  const Owned<EVP_PKEY, EVP_PKEY_free> owned_key(key);
  const Owned<X509, X509_free> owned_leaf(leaf);
  const Owned<STACK_OF(X509), free_certificates> owned_rest(rest);
  Bundle found;
  if (leaf != nullptr) found.push_back(Certificate::from(*leaf));
  for (int index = 0; index < sk_X509_num(rest); ++index)
    found.push_back(Certificate::from(*sk_X509_value(rest, index)));
  return found;
}

/// cert-manager's default is RC2, which OpenSSL 3 lacks. Whatever reads that also reads 3DES.
struct Protection {
  int cipher;
  const EVP_MD* mac;

  explicit Protection(bool legacy)
      : cipher(legacy ? NID_pbe_WithSHA1And3_Key_TripleDES_CBC : NID_aes_256_cbc),
        mac(legacy ? EVP_sha1() : EVP_sha256()) {}
};

std::string sealed(const Keystore& store, const std::string& password, const Protection& protection) {
  const auto output = new_buffer();
  require(store &&
              PKCS12_set_mac(store.get(), password.c_str(), -1, nullptr, 0, PKCS12_DEFAULT_ITER,
                             protection.mac) == 1 &&
              i2d_PKCS12_bio(output.get(), store.get()) == 1,
          "write a PKCS #12 file");
  return text_of(*output);
}

std::string new_keystore(const Key& key, const Bundle& chain, const std::string& password,
                         const Protection& protection) {
  const Owned<STACK_OF(X509), free_certificates> rest(sk_X509_new_null());
  for (const Certificate& link : without(chain, {chain.front()}))
    require(X509_add_cert(rest.get(), link.get(), X509_ADD_FLAG_UP_REF) == 1, "write a keystore");
  constexpr int no_mac = -1;
  return sealed(Keystore(PKCS12_create(password.c_str(), nullptr, key.get(), chain.front().get(), rest.get(),
                                       protection.cipher, protection.cipher, PKCS12_DEFAULT_ITER, no_mac, 0)),
                password, protection);
}

std::string new_truststore(const Bundle& cas, const std::string& password, const Protection& protection) {
  // Java trusts only the certificates that have this attribute.
  constexpr const char* trusted_key_usage = "2.16.840.1.113894.746875.1.1";
  const auto* any_usage = reinterpret_cast<const unsigned char*>(OBJ_nid2obj(NID_anyExtendedKeyUsage));
  const Owned<STACK_OF(PKCS12_SAFEBAG), free_bags> bags(sk_PKCS12_SAFEBAG_new_null());
  const Owned<STACK_OF(PKCS7), free_safes> safes(sk_PKCS7_new_null());
  auto* bag_list = bags.get();
  auto* safe_list = safes.get();
  require(bags && safes, "write a truststore");
  for (const Certificate& ca : cas) {
    PKCS12_SAFEBAG* bag = PKCS12_add_cert(&bag_list, ca.get());
    require(
        bag != nullptr && PKCS12_add1_attr_by_txt(bag, trusted_key_usage, V_ASN1_OBJECT, any_usage, -1) == 1,
        "write a truststore");
  }
  require(
      PKCS12_add_safe(&safe_list, bag_list, protection.cipher, PKCS12_DEFAULT_ITER, password.c_str()) == 1,
      "write a truststore");
  return sealed(Keystore(PKCS12_add_safes(safe_list, 0)), password, protection);
}

const std::string der_name = "key.der";
const std::string combined_name = "tls-combined.pem";

}  // namespace

bool has_keystore(const Profile& profile) {
  return has_format(profile, "pkcs12") || has_format(profile, "pkcs12-legacy");
}

Items output_names(const Profile& profile) {
  Items names;
  if (has_format(profile, "der")) names.insert(der_name);
  if (has_format(profile, "combined-pem")) names.insert(combined_name);
  if (has_keystore(profile)) names.insert({keystore_name, truststore_name});
  return names;
}

StringMap outputs_of(const KeyPair& key_pair, const Bundle& cas, const Profile& profile,
                     const std::string& password, const StringMap& existing) {
  StringMap outputs;
  if (has_format(profile, "der")) outputs[der_name] = read_pem(key_pair.key.pem()).front().der;
  if (has_format(profile, "combined-pem"))
    outputs[combined_name] = key_pair.key.pem() + '\n' + to_pem(key_pair.chain.certificates());
  if (!has_keystore(profile)) return outputs;
  const auto keeps = [&](const std::string& name, const Bundle& wanted) {
    const auto held = certificates_in_keystore(outputs[name] = value_at(existing, name), password);
    return held && held->size() == wanted.size() && without(wanted, *held).empty();
  };
  const Protection protection(has_format(profile, "pkcs12-legacy"));
  const Bundle chain = merged(key_pair.chain.certificates(), cas);
  if (!keeps(keystore_name, chain))
    outputs[keystore_name] = new_keystore(key_pair.key, chain, password, protection);
  if (!keeps(truststore_name, cas)) outputs[truststore_name] = new_truststore(cas, password, protection);
  return outputs;
}

bool opens_keystore(std::string_view keystore, const std::string& password) {
  return certificates_in_keystore(keystore, password).has_value();
}

}  // namespace webhook_init::pki
