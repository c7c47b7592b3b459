#include "pki/usages.hpp"

#include <algorithm>
#include <array>

#include "pki/extensions.hpp"

namespace webhook_init::pki {
namespace {

/// In the order of their bits.
constexpr auto key_usages = std::to_array<std::string_view>(
    {"digital-signature", "content-commitment", "key-encipherment", "data-encipherment", "key-agreement",
     signs_certificates, "crl-sign", "encipher-only", "decipher-only"});

constexpr auto extended_usages = std::to_array<std::pair<std::string_view, int>>({
    {"server-auth", NID_server_auth},
    {"client-auth", NID_client_auth},
    {"any", NID_anyExtendedKeyUsage},
    {"code-signing", NID_code_sign},
    {"email-protection", NID_email_protect},
    {"ipsec-end-system", NID_ipsecEndSystem},
    {"ipsec-tunnel", NID_ipsecTunnel},
    {"ipsec-user", NID_ipsecUser},
    {"timestamping", NID_time_stamp},
    {"ocsp-signing", NID_OCSP_sign},
    {"microsoft-sgc", NID_ms_sgc},
    {"netscape-sgc", NID_ns_sgc},
});

}  // namespace

std::vector<std::string_view> usage_names() {
  std::vector<std::string_view> names;
  names.reserve(extended_usages.size() + key_usages.size());
  for (const auto& [name, id] : extended_usages) names.push_back(name);
  names.insert(names.end(), key_usages.begin(), key_usages.end());
  return names;
}

std::set<std::string> usages_of(const X509& x509) {
  std::set<std::string> usages;
  const auto bits = extension_of<ASN1_BIT_STRING, ASN1_BIT_STRING_free>(x509, NID_key_usage);
  for (int bit = 0; bit < std::ssize(key_usages); ++bit) {
    if (ASN1_BIT_STRING_get_bit(bits.get(), bit) == 1) usages.emplace(key_usages.at(bit));
  }
  const auto extended = extension_of<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free>(x509, NID_ext_key_usage);
  for (int index = 0; index < sk_ASN1_OBJECT_num(extended.get()); ++index) {
    for (const auto& [name, id] : extended_usages) {
      if (id == OBJ_obj2nid(sk_ASN1_OBJECT_value(extended.get(), index))) usages.emplace(name);
    }
  }
  return usages;
}

void add_usages(X509& x509, const std::set<std::string>& usages) {
  const Owned<ASN1_BIT_STRING, ASN1_BIT_STRING_free> bits(ASN1_BIT_STRING_new());
  const Owned<EXTENDED_KEY_USAGE, EXTENDED_KEY_USAGE_free> extended(EXTENDED_KEY_USAGE_new());
  bool done = bits && extended;
  for (int bit = 0; bit < std::ssize(key_usages); ++bit) {
    if (usages.contains(std::string(key_usages.at(bit))))
      done = done && ASN1_BIT_STRING_set_bit(bits.get(), bit, 1) == 1;
  }
  for (const auto& [name, id] : extended_usages) {
    if (usages.contains(std::string(name)))
      done = done && sk_ASN1_OBJECT_push(extended.get(), OBJ_nid2obj(id)) > 0;
  }
  require(done &&
              (ASN1_STRING_length(bits.get()) == 0 ||
               X509_add1_ext_i2d(&x509, NID_key_usage, bits.get(), 1, X509V3_ADD_DEFAULT) == 1) &&
              (sk_ASN1_OBJECT_num(extended.get()) == 0 ||
               X509_add1_ext_i2d(&x509, NID_ext_key_usage, extended.get(), 0, X509V3_ADD_DEFAULT) == 1),
          "add the usages");
}

bool allows(const std::set<std::string>& usages, std::string_view extended_usage) {
  return usages.contains(std::string(extended_usage)) || usages.contains("any") ||
         std::ranges::none_of(extended_usages,
                              [&](const auto& each) { return usages.contains(std::string(each.first)); });
}

}  // namespace webhook_init::pki
