#pragma once

#include <openssl/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "pki/names.hpp"

namespace webhook_init::pki {

/// Starts the URI, among a CA's subject alternative names, that names its Secret.
inline constexpr std::string_view secret_uri_prefix = "webhook-init:secret/";
/// The URI of a CA that was made for a directory with no Secret.
inline constexpr std::string_view directory_uri = "webhook-init:directory";

/// The comment in a certificate of ours whose subject is the user's.
inline constexpr std::string_view our_comment = "webhook-init";

/// Both ends included.
struct Validity {
  Time start;
  Time end;

  bool contains(Time time) const { return start <= time && time <= end; }
};

/// Immutable, and cheap to copy and compare.
class Certificate {
 public:
  static std::optional<Certificate> parse(std::string_view der);
  /// Shares a finished certificate.
  static Certificate from(X509& finished);

  /// SHA-256, in hexadecimal.
  const std::string& fingerprint() const { return data_->fingerprint; }
  /// Equal for certificates of the same key.
  const std::string& key_id() const { return data_->key_id; }
  const std::string& pem() const { return data_->pem; }
  const Validity& validity() const { return data_->validity; }
  /// The subject alternative names; as in Go, the common name does not count.
  const Names& names() const { return data_->names; }
  /// Wildcards count.
  bool covers(const std::string& name) const;
  std::string subject() const;
  std::string common_name() const;
  bool is_from_webhook_init() const;
  /// We made it for one certificate, and discarded its key.
  bool is_single_use_ca() const { return common_name().starts_with("webhook-init CA "); }
  /// NAMESPACE/NAME of the Secret for which we made this CA. Empty if it does not say.
  const std::string& secret() const { return data_->secret; }
  bool is_for_directory() const { return data_->is_for_directory; }
  std::string key_type() const;
  /// Why the API server cannot parse it, with the remedy. Empty if it can.
  std::string why_unreadable() const;
  /// Empty if it is valid at `now`.
  std::string why_outdated(Time now) const;
  bool may_sign() const;
  /// As in Go, the names must be equal byte for byte, and key identifiers do not count.
  bool names_as_issuer(const Certificate& issuer) const;
  bool is_signed_by(const Certificate& issuer) const;
  bool is_root() const { return is_signed_by(*this); }
  X509* get() const { return data_->x509.get(); }

  bool operator==(const Certificate& other) const { return data_ == other.data_; }

 private:
  struct Data {
    std::shared_ptr<X509> x509;
    std::string fingerprint;
    std::string key_id;
    std::string pem;
    Validity validity;
    Names names;
    std::string secret;
    bool is_for_directory;
    std::string syntax_fault;
  };

  explicit Certificate(std::shared_ptr<const Data> data) : data_(std::move(data)) {}
  static std::optional<Certificate> intern(std::string_view der, std::shared_ptr<X509> decoded);

  std::shared_ptr<const Data> data_;
};

}  // namespace webhook_init::pki
