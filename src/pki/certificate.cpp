#include "pki/certificate.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <ctime>
#include <map>

#include "base/text.hpp"
#include "pki/extensions.hpp"
#include "pki/go_syntax.hpp"
#include "pki/key.hpp"
#include "pki/pem.hpp"
#include "pki/subject.hpp"

namespace webhook_init::pki {
namespace {

std::optional<Time> time_of(const ASN1_TIME* time) {
  std::tm parts{};
  if (ASN1_TIME_to_tm(time, &parts) != 1) return std::nullopt;
  return Time(std::chrono::seconds(timegm(&parts)));
}

std::string_view encoding_of(const X509_NAME* name) {
  const unsigned char* der = nullptr;
  std::size_t length = 0;
  require(X509_NAME_get0_der(name, &der, &length) == 1, "encode a name");
  return {reinterpret_cast<const char*>(der), length};
}

/// What follows `prefix` in the first URI that starts with it.
std::optional<std::string> uri_after(std::string_view prefix, const X509& x509) {
  const auto all = alternative_names(x509);
  for (int index = 0; index < sk_GENERAL_NAME_num(all.get()); ++index) {
    const GENERAL_NAME& item = *sk_GENERAL_NAME_value(all.get(), index);
    const std::string_view uri = item.type == GEN_URI ? bytes_of(item.d.uniformResourceIdentifier) : "";
    if (uri.starts_with(prefix)) return std::string(uri.substr(prefix.size()));
  }
  return std::nullopt;
}

Names names_of(const X509& x509) {
  const auto all = alternative_names(x509);
  Names names;
  for (int index = 0; index < sk_GENERAL_NAME_num(all.get()); ++index) {
    const GENERAL_NAME& item = *sk_GENERAL_NAME_value(all.get(), index);
    std::string text;
    if (item.type == GEN_DNS) text = lower(bytes_of(item.d.dNSName));
    if (item.type == GEN_IPADD) text = format_address(bytes_of(item.d.iPAddress));
    // No client matches an address that is written as a DNS name.
    if (item.type == GEN_DNS && parse_address(text)) continue;
    if (canonical_name(text) == text) names.push_back(std::move(text));
  }
  return names;
}

}  // namespace

// Hundreds of targets hold the same few certificates, and decoding is slow: each is decoded once.
std::optional<Certificate> Certificate::intern(std::string_view der, std::shared_ptr<X509> decoded) {
  static std::map<std::string, std::weak_ptr<const Data>> known;
  std::string fingerprint = sha256(der);
  if (const auto found = known.find(fingerprint); found != known.end() && !found->second.expired()) {
    return Certificate(found->second.lock());
  }
  if (!decoded) {
    const auto* start = reinterpret_cast<const unsigned char*>(der.data());
    const auto* end = start;
    decoded.reset(d2i_X509(nullptr, &end, static_cast<long>(der.size())), X509_free);
    ERR_clear_error();
    if (!decoded || end != start + der.size()) return std::nullopt;
  }
  const auto start = time_of(X509_get0_notBefore(decoded.get()));
  const auto end = time_of(X509_get0_notAfter(decoded.get()));
  if (!start || !end) return std::nullopt;
  const auto data = std::make_shared<const Data>(Data{
      .x509 = decoded,
      .fingerprint = fingerprint,
      .key_id = sha256(bytes_of(X509_get0_pubkey_bitstr(decoded.get()))),
      .pem = write_pem("CERTIFICATE", der),
      .validity = {*start, *end},
      .names = names_of(*decoded),
      .secret = uri_after(secret_uri_prefix, *decoded).value_or(""),
      .is_for_directory = uri_after(directory_uri, *decoded).has_value(),
      .syntax_fault = go_syntax_fault(*decoded, der),
  });
  ERR_clear_error();
  known[std::move(fingerprint)] = data;
  return Certificate(data);
}

std::optional<Certificate> Certificate::parse(std::string_view der) { return intern(der, nullptr); }

Certificate Certificate::from(X509& finished) {
  const auto der = new_buffer();
  require(i2d_X509_bio(der.get(), &finished) == 1 && X509_up_ref(&finished) == 1, "encode a certificate");
  return intern(text_of(*der), {&finished, X509_free}).value();
}

bool Certificate::covers(const std::string& name) const {
  const auto wildcard = wildcard_for(name);
  return std::ranges::any_of(names(), [&](const std::string& own) { return own == name || own == wildcard; });
}

std::string Certificate::why_unreadable() const {
  if (data_->syntax_fault.empty()) return {};
  return fmt::format("the API server cannot parse the certificate {}, which has {}; reissue or remove it",
                     subject(), data_->syntax_fault);
}

std::string Certificate::why_outdated(Time now) const {
  if (validity().contains(now)) return {};
  return fmt::format("{} is valid only from {} to {}; replace it", subject(), format_time(validity().start),
                     format_time(validity().end));
}

std::string Certificate::subject() const { return format_subject(*X509_get_subject_name(get())); }

bool Certificate::is_from_webhook_init() const {
  if (common_name().starts_with("webhook-init ")) return true;
  const auto comment = extension_of<ASN1_STRING, ASN1_STRING_free>(*get(), NID_netscape_comment);
  return comment && bytes_of(comment.get()) == our_comment;
}

std::string Certificate::common_name() const {
  const X509_NAME* name = X509_get_subject_name(get());
  const X509_NAME_ENTRY* entry =
      X509_NAME_get_entry(name, X509_NAME_get_index_by_NID(name, NID_commonName, -1));
  return entry == nullptr ? std::string() : std::string(bytes_of(X509_NAME_ENTRY_get_data(entry)));
}

std::string Certificate::key_type() const { return key_type_of(X509_get0_pubkey(get())); }

bool Certificate::may_sign() const {
  if (X509_get_version(get()) != X509_VERSION_3) return true;
  const auto basic = extension_of<BASIC_CONSTRAINTS, BASIC_CONSTRAINTS_free>(*get(), NID_basic_constraints);
  const auto usage = extension_of<ASN1_BIT_STRING, ASN1_BIT_STRING_free>(*get(), NID_key_usage);
  constexpr int key_cert_sign = 5;
  // To Go, a key usage with no bit set is no key usage.
  const bool limited = usage && bytes_of(usage.get()).find_first_not_of('\0') != std::string_view::npos;
  return basic && basic->ca != 0 && (!limited || ASN1_BIT_STRING_get_bit(usage.get(), key_cert_sign) == 1);
}

bool Certificate::names_as_issuer(const Certificate& issuer) const {
  return encoding_of(X509_get_issuer_name(get())) == encoding_of(X509_get_subject_name(issuer.get()));
}

bool Certificate::is_signed_by(const Certificate& issuer) const {
  const bool result = names_as_issuer(issuer) && X509_verify(get(), X509_get0_pubkey(issuer.get())) == 1;
  ERR_clear_error();
  return result;
}

}  // namespace webhook_init::pki
