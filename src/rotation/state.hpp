#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pki/key_pair.hpp"
#include "rotation/pod_state.hpp"
#include "rotation/record.hpp"
#include "rotation/revocation_list.hpp"
#include "rotation/spec.hpp"
#include "rotation/target.hpp"

/// What a run has read from the cluster.
namespace webhook_init::rotation {

/// What a Secret shows of who writes it. `secret_ownership` judges by it.
struct Provenance {
  /// Our format number, if any release of ours has written the Secret.
  std::string format;
  /// The issuer whose annotations it has.
  std::string other_issuer;
  /// The Certificate for which cert-manager fills it.
  std::string certificate;
  /// `other_issuer` only copies its data from elsewhere.
  bool is_replica = false;
  /// Its controlling owner, as in "ExternalSecret db".
  std::string controller;
  /// In any key, readable or not.
  bool holds_key = false;
  /// NAMESPACE/NAME of the Secret for which the certificate was issued, if we noted that.
  std::string issued_for;

  bool written_by_us() const { return !format.empty(); }
};

/// The Secret, or the directory when there is none.
struct SecretState {
  /// Empty if it does not exist.
  std::string resource_version;
  std::string uid;
  pki::ParsedKeyPair current;
  pki::ParsedKeyPair next;
  pki::Bundle ca_bundle;
  /// What it holds of the record's additional outputs.
  StringMap outputs;
  /// Why a CA that the API server cannot parse was left out of `ca_bundle`.
  std::string unreadable_ca;
  /// As it is stored, until `observe` has put `record_of` in its place.
  Record record;
  std::optional<Error> unreadable_record;
  /// The keys of an outside issuer's Secret, to show when none of them is the certificate's.
  std::vector<std::string> data_keys;

  Provenance provenance;
  bool immutable = false;
  Time created_at;
  /// No earlier than the last change to its data.
  Time changed_at = Time::max();
  /// Lacks a label or an annotation that the user asked for.
  bool lacks_metadata = false;
  /// Keys of the Secret that do not yet hold what their namesakes in other layouts do.
  std::vector<std::string> outdated_keys;
  std::vector<Finding> warnings;
};

inline constexpr std::string_view current_format = "1";
/// The `Provenance::issued_for` of a Secret that still holds the certificate that it was copied or adopted
/// with.
inline constexpr std::string_view issued_elsewhere = "elsewhere";

/// The state of the issuer.
struct IssuerStatus {
  /// The user's CA and those above it, if there is one.
  pki::Bundle path;
  Time end = Time::max();
  /// Set while it is not ready. Completes "waiting for ...".
  std::string awaited;
  /// Why it cannot issue, when only the user can help.
  std::optional<Error> error;
  /// Its objects must be created or changed first.
  bool needs_request = false;
  /// How long before its end an outside issuer renews, if it says.
  std::optional<Duration> renew_before;
};

struct State {
  std::vector<Target> targets;
  SecretState stored;
  IssuerStatus issuer;
  Time now;
  RevocationList revocations;
  /// Only once a rule has asked, and always read after `stored`.
  std::optional<PodsState> pods;
  /// `SecretState::changed_at` as it was before this run's own writes that left the certificate alone.
  Time certificate_stored_at = Time::max();
};

}  // namespace webhook_init::rotation
