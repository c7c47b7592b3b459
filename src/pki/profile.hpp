#pragma once

#include <optional>
#include <set>
#include <string>

#include "pki/key_pair.hpp"

namespace webhook_init::pki {

using Items = std::set<std::string>;

/// What a certificate and its Secret hold besides the names, the dates and the key's type. Whatever is unset
/// has our default, and is not compared.
struct Profile {
  /// It signs other certificates, so a renewal keeps its key and its subject.
  std::optional<bool> is_ca;
  /// As `canonical_subject` gives it. It may be empty.
  std::optional<std::string> subject;
  /// Of `usage_names`.
  std::optional<Items> usages;
  std::optional<Items> uris;
  std::optional<Items> emails;
  /// One of `key_encodings`.
  std::optional<std::string> key_encoding;
  /// Of `output_formats`.
  std::optional<Items> outputs;
  /// NAME/KEY of the Secret that holds it.
  std::optional<std::string> keystore_password;

  bool operator==(const Profile&) const = default;
};

/// Calls `visit` with each member, its flag and its field in the record.
template <typename Visit>
void each_setting(const Visit& visit) {
  visit(&Profile::is_ca, "--is-ca", "isCA");
  visit(&Profile::subject, "--subject", "subject");
  visit(&Profile::usages, "--usage", "usages");
  visit(&Profile::uris, "--uri", "uris");
  visit(&Profile::emails, "--email", "emails");
  visit(&Profile::key_encoding, "--key-encoding", "keyEncoding");
  visit(&Profile::outputs, "--additional-output", "additionalOutputs");
  visit(&Profile::keystore_password, "--keystore-password", "keystorePassword");
}

/// `first`, with what it leaves unset from `second`.
Profile filled_in(Profile first, const Profile& second);

/// The flag of the first setting that the certificate or its key does not follow. Empty if there is none.
std::string_view deviation(const KeyPair& key_pair, const Profile& profile);

/// Those of a certificate with this profile and this type of key.
Items usages_for(const Profile& profile, std::string_view key_type);

/// Throws a UsageError that names the flag, for a setting that we cannot write or Go cannot read.
void check_profile(const Profile& profile);

}  // namespace webhook_init::pki
