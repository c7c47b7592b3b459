#pragma once

#include <string>

#include "pki/profile.hpp"

namespace webhook_init::pki {

/// How long before its issue a certificate starts, for verifiers whose clock is behind.
inline constexpr std::chrono::hours backdating{1};

struct Request {
  Names names;
  std::string key_type;
  Time now;
  Time end;
  /// NAMESPACE/NAME of the Secret that will hold it, if any. A CA that we make says so.
  std::string secret;
  /// Only a directory will hold it, which a CA that we make says too.
  bool for_directory = false;
  Profile profile;
  /// The CA that this renews. Its key stays, and its subject unless the profile has another.
  std::optional<KeyPair> renewed_ca;
};

/// A CA that can sign, and what verifiers must trust for that.
struct Authority {
  KeyPair signer;
  Certificate root_ca;

  /// Picks the root CA from `roots`, else from the signer's own chain. Throws an Error that says why the
  /// signer cannot serve at `now`.
  static Authority from(const KeyPair& signer, const Bundle& roots, Time now,
                        Purpose purpose = Purpose::server);

  /// Nothing that it signs is trusted after this.
  Time end() const;
};

/// Whether the name constraints of every CA in `ca_path` allow `name`, a DNS name or an IP address. One name
/// that they forbid spoils the whole certificate.
bool permits(const Bundle& ca_path, const std::string& name);

struct Issued {
  KeyPair key_pair;
  Certificate root_ca;
};

/// The leaf ends no later than `authority`.
Issued issue(const Request& request, const Authority& authority);

/// Under a fresh CA that ends with the leaf, and whose key is discarded. If it is a CA itself, it signs
/// itself.
Issued issue_self_signed(const Request& request);

}  // namespace webhook_init::pki
