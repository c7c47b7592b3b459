#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "pki/bundle.hpp"

/// The namespace's revoked CAs. They are kept in a ConfigMap of their own, which no restore of a Secret
/// undoes.
namespace webhook_init::rotation {

struct RevokedCa {
  /// A `Certificate::key_id`, so that it also covers another certificate of the same key.
  std::string key_id;
  /// Where it is revoked; empty means everywhere. A lasting CA may still be right for other Services.
  pki::Names hosts;
  std::string subject;
  /// NAMESPACE/NAME of the Secret whose revocation listed it.
  std::string secret;
  std::optional<Time> revoked_at;
  /// By `stored_name`: those to which a restore may bring it back. Unset if they are not known.
  std::optional<std::vector<std::string>> targets;
};

struct RevocationList {
  std::vector<RevokedCa> entries;
  /// Empty if the ConfigMap does not exist.
  std::string resource_version;
  /// RBAC lets this account read it. A run goes on without it otherwise.
  bool readable = true;

  bool lists(const pki::Certificate& ca, const std::string& host) const;
  /// Those of `bundle` that are revoked for any of `hosts`, or for every name. A CA or a client may have
  /// none.
  pki::Bundle listed_in(pki::Bundle bundle, const pki::Names& hosts) const;
};

/// An empty object stands for no ConfigMap. A value that cannot be read revokes its key everywhere.
RevocationList revocations_in(const json::value& config_map);

/// The ConfigMap's `data` for these entries. No key ever gets a second value, so the list only grows.
json::object revocation_data(const std::vector<RevokedCa>& entries);

}  // namespace webhook_init::rotation
