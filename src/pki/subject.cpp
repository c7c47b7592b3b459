#include "pki/subject.hpp"

#include <openssl/err.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "base/text.hpp"

namespace webhook_init::pki {
namespace {

struct Attribute {
  std::string type;
  std::string value;
  /// A `+` puts it into one part with the next.
  bool joins_next = false;
};

/// Takes one attribute, and the separator after it.
std::optional<Attribute> take_attribute(std::string_view& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  Attribute attribute{std::string(trim(text.substr(0, equals)))};
  text.remove_prefix(std::min(text.find_first_not_of(' ', equals + 1), text.size()));
  std::size_t without_spaces = 0;
  while (!text.empty() && text[0] != ',' && text[0] != '+') {
    const std::string_view escaped = text[0] == '\\' ? text.substr(1, 2) : "";
    unsigned char byte = 0;
    const bool is_hex =
        escaped.size() == 2 && std::from_chars(escaped.begin(), escaped.end(), byte, 16).ptr == escaped.end();
    attribute.value += is_hex ? static_cast<char>(byte) : escaped.empty() ? text[0] : escaped[0];
    if (text[0] != ' ') without_spaces = attribute.value.size();
    text.remove_prefix(is_hex ? 3 : escaped.empty() ? 1 : 2);
  }
  attribute.value.resize(without_spaces);
  attribute.joins_next = text.starts_with('+');
  if (text.size() == 1 || attribute.value.empty() || !is_utf8(attribute.value)) return std::nullopt;
  text.remove_prefix(text.empty() ? 0 : 1);
  return attribute;
}

/// Types are known in any case, and OpenSSL has each in one.
Owned<ASN1_OBJECT, ASN1_OBJECT_free> attribute_type(const std::string& name) {
  for (const int id : {NID_commonName, NID_organizationName, NID_organizationalUnitName, NID_countryName,
                       NID_stateOrProvinceName, NID_localityName, NID_streetAddress, NID_postalCode,
                       NID_serialNumber, NID_domainComponent, NID_userId, NID_pkcs9_emailAddress}) {
    if (lower(name) == lower(OBJ_nid2sn(id))) return Owned<ASN1_OBJECT, ASN1_OBJECT_free>(OBJ_nid2obj(id));
  }
  Owned<ASN1_OBJECT, ASN1_OBJECT_free> type(OBJ_txt2obj(name.c_str(), 0));
  ERR_clear_error();
  return type;
}

}  // namespace

Owned<X509_NAME, X509_NAME_free> parse_subject(std::string_view text) {
  std::vector<Attribute> attributes;
  while (!text.empty()) {
    const auto attribute = take_attribute(text);
    if (!attribute) return nullptr;
    attributes.push_back(*attribute);
  }
  const Owned<X509_NAME, X509_NAME_free> name(X509_NAME_new());
  // The text begins with the last part.
  std::ranges::reverse(attributes);
  for (const auto& [type_name, value, joins_next] : attributes) {
    const auto type = attribute_type(type_name);
    if (!type) return nullptr;
    const auto* bytes = reinterpret_cast<const unsigned char*>(value.data());
    const int length = static_cast<int>(value.size());
    // As in Go, which unlike OpenSSL has no limit on the length of a country or a common name.
    const int form = ASN1_PRINTABLE_type(bytes, length) == V_ASN1_PRINTABLESTRING ? V_ASN1_PRINTABLESTRING
                                                                                  : V_ASN1_UTF8STRING;
    require(
        X509_NAME_add_entry_by_OBJ(name.get(), type.get(), form, bytes, length, -1, joins_next ? -1 : 0) == 1,
        "build a subject");
  }
  // A copy is encoded, which sorts the attributes of each part.
  return Owned<X509_NAME, X509_NAME_free>(X509_NAME_dup(name.get()));
}

std::string format_subject(const X509_NAME& name) {
  const auto output = new_buffer();
  X509_NAME_print_ex(output.get(), &name, 0, XN_FLAG_RFC2253 & ~XN_FLAG_DUMP_UNKNOWN_FIELDS);
  return text_of(*output);
}

std::optional<std::string> canonical_subject(std::string_view text) {
  const auto name = parse_subject(text);
  return name ? std::optional(format_subject(*name)) : std::nullopt;
}

std::string escape_for_subject(std::string_view value) {
  std::string escaped;
  for (const char& c : value) {
    const bool is_outer_space = c == ' ' && (&c == &value.front() || &c == &value.back());
    if (c == ',' || c == '+' || c == '\\' || is_outer_space) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace webhook_init::pki
