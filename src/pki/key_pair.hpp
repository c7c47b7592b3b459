#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "pki/bundle.hpp"
#include "pki/key.hpp"
#include "pki/verify.hpp"

namespace webhook_init::pki {

/// What a server presents: its certificate, then any intermediates. Immutable, and cheap to copy.
class Chain {
 public:
  /// `certificates` must not be empty.
  explicit Chain(Bundle certificates, Purpose purpose = Purpose::server);

  const Certificate& leaf() const { return data_->certificates.front(); }
  const Bundle& certificates() const { return data_->certificates; }

  /// Those of `bundle` under which it verifies for its purpose at `now`. Names are not checked.
  Bundle root_cas_in(const Bundle& bundle, Time now) const;
  /// The last moment at which `bundle` trusts it, if it does at `now`.
  std::optional<Time> trusted_until(const Bundle& bundle, Time now) const;
  /// The cause and the remedy. Empty if `bundle` trusts it at `now`.
  std::string why_untrusted(const Bundle& bundle, Time now) const;

 private:
  struct Data {
    Bundle certificates;
    Purpose purpose;
    /// Verification is slow, and its answer for one root CA never changes. By the root CA's fingerprint.
    std::map<std::string, Verdict> verified;
  };

  const Verdict& verdict_under(const Certificate& root_ca) const;

  std::shared_ptr<Data> data_;
};

/// A chain and the key of its leaf.
struct KeyPair {
  Chain chain;
  Key key;
};

/// A certificate and a private key as they were found.
struct ParsedKeyPair {
  /// There whenever the certificate is readable.
  std::optional<Chain> chain;
  /// There only if it is the chain's.
  std::optional<Key> key;
  /// Why one of them is missing, unless both are empty.
  std::string problem;

  /// If we issued it for clients alone, it need not verify as a server's.
  static ParsedKeyPair parse(std::string_view certificates, std::string_view key);
  static ParsedKeyPair holding(const KeyPair& key_pair) { return {key_pair.chain, key_pair.key, {}}; }

  bool empty() const { return !chain && problem.empty(); }
  std::optional<KeyPair> key_pair() const;
  /// The leaf's, or empty.
  std::string fingerprint() const { return chain ? chain->leaf().fingerprint() : std::string(); }
};

}  // namespace webhook_init::pki
