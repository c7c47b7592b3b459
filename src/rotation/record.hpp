#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rotation/spec.hpp"

namespace webhook_init::rotation {

struct RecordedCertificate {
  /// A `short_fingerprint`.
  std::string fingerprint;
  Time not_after;

  bool operator==(const RecordedCertificate&) const = default;
};

/// What is installed, as the Secret records it. Its CAs are those of `SecretState::ca_bundle`.
struct Record {
  /// NAMESPACE/NAME of the Secret that it was written for, which shows when a Secret is a copy.
  std::string secret;
  /// Of the Services and the hosts.
  pki::Names names;
  TargetIds targets;
  /// Those of --forget, which a renewal must not find again.
  TargetIds forgotten_targets;
  /// Those of --forget that a caBundle would otherwise bring back, as it holds a CA from before a restore.
  pki::Names forgotten_names;
  std::string selector;
  std::set<Workload> workloads;

  /// As --issuer spells it. Empty if an earlier release did not say.
  std::string issuer;
  /// With NAMESPACE/ before it, if that is not the Secret's.
  std::string ca_secret;
  /// The lifetime that was asked for, which a CA may have cut short.
  std::optional<Duration> validity;
  std::optional<Duration> renew_before;
  pki::Profile profile;
  /// Those of --warning.
  std::vector<std::string> warnings;

  /// Those that have not expired, oldest first.
  std::vector<RecordedCertificate> certificates;
  /// The `short_fingerprint` of the certificate of the first install.
  std::string first_certificate;
  /// By `short_fingerprint`: the CAs of a deleted Secret of this name, which go with their last pod.
  std::set<std::string> lost_cas;

  /// Hashes of the last few values of --request-id for which --force has happened, oldest first.
  std::vector<std::string> request_ids;
  /// What --revoke was asked to get rid of, as `key:` or `ca:` and a short fingerprint. It cuts nothing off.
  std::set<std::string> revocation_request;
  /// The CAs that an earlier release was removing, after its own proof. The first release named none.
  std::optional<std::set<std::string>> revoking;

  /// What a later release has added, which every write keeps.
  json::object unknown_fields;

  bool operator==(const Record&) const = default;
};

/// Short enough for hundreds to fit into an annotation.
inline std::string short_fingerprint(const pki::Certificate& certificate) {
  return certificate.fingerprint().substr(0, 16);
}

}  // namespace webhook_init::rotation
