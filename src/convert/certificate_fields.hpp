#pragma once

#include "convert/replacements.hpp"

namespace webhook_init::convert {

struct FieldOptions {
  /// The user wants no program to present this certificate as a client.
  bool server_only = false;
  /// The CronJob runs once a day, as it does by default, or less often.
  bool daily = true;
};

struct CertificateFields {
  /// Of `run` and `refresh`. They state cert-manager's defaults too, since what a flag omits stays as
  /// recorded.
  std::vector<std::string> flags;
  /// One that the Certificate spells out. The flags expect it in the Secret `keystore_secret_name`.
  std::string keystore_password;
};

inline std::string keystore_secret_name(const Replacement& replacement) {
  return replacement.name + "-keystore";
}

/// What the Certificate's other fields ask for. Each field that has no flag is either noted or refused.
CertificateFields read_fields(const Replacement& replacement, const FieldOptions& options, Notes& notes);

}  // namespace webhook_init::convert
