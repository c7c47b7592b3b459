#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "pki/issue.hpp"
#include "rotation/injection.hpp"
#include "rotation/state.hpp"

namespace webhook_init::rotation {

/// For each target, the staged certificate's fingerprint with the name of each of its webhooks.
using Settled = std::map<TargetId, std::set<std::string>>;

/// What a run remembers between its readings.
struct Progress {
  // What the store held at the first read.
  std::vector<std::string> first_fingerprints;
  std::optional<pki::Chain> first_certificate;
  pki::Names first_names;

  /// How far the cluster's targets have been searched since anyone else last wrote the Secret.
  SearchScope searched = SearchScope::none;
  std::optional<Error> search_failure;
  /// How often the record could not be written ahead of a repair.
  int early_saves = 0;
  bool has_permissions = false;
  bool checked = false;
  bool prepared = false;

  /// The clientConfigs that have been waited for, and not written since.
  Settled settled;
  int waits = 0;
  /// The fingerprint of the current certificate, if it has been waited for.
  std::string settled_current;
  /// A clientConfig that is in use has only just learnt to trust the current certificate.
  bool fresh_trust = false;
  /// The API server has refused a bundle for its size.
  bool no_room = false;

  /// The fingerprint of the certificate that the files and the touched pods have been given.
  std::string delivered;
  Time delivered_at;
  /// The workloads whose rollout this run waits for.
  std::set<Workload> rolling;
  /// How often it has given each workload the present certificate's stamp.
  std::map<Workload, int> restarts;
  /// What it has listed as revoked, or taken from a caBundle for that reason.
  pki::Bundle revoked;
};

/// Read these targets too, and then the Secret again.
struct ReadMore {
  TargetIds ids;
};

/// List the cluster's targets, and read those that are `discovered`.
struct Search {
  SearchScope scope;
};

/// Ask the API server whether this account may do all that a revocation takes.
struct CheckPermissions {};

/// All that can be checked before the first write has been.
struct EndChecks {};

/// Check the applied configurations, and then create the Service and the NetworkPolicy.
struct Prepare {};

/// Create or change the objects by which an outside issuer is asked for a certificate.
struct RequestCertificate {};

/// Issue a certificate, and save `with_issued`.
struct Issue {
  pki::Request request;
  Finding cause;
  /// Nothing depends on an earlier certificate, so this one needs no staging.
  bool at_once = false;
  /// The record keeps only this certificate's names.
  bool drops_names = false;
};

struct Save {
  SecretState stored;
  std::vector<std::string> summary;
  /// Of the summary's first line, if that reports a new certificate.
  Reason reason;
  /// For an Event, once it is written.
  std::optional<Finding> event;
  /// A repair is waiting, and must go on even if this cannot be written.
  bool is_early = false;
};

struct InjectCaBundle {
  std::vector<Change> changes;
  bool gives_fresh_trust = false;
  pki::Bundle revoked;
};

/// Give the API servers time to see the bundles, and then read again.
struct WaitForPropagation {
  /// Empty if the wait is for the current certificate.
  Settled subjects;
};

/// Write the files, and touch the pods.
struct Deliver {};

struct ReadPods {
  PodDetail detail;
};

struct Sleep {
  Duration length;
};

struct Restart {
  WorkloadState workload;
  Stamp stamp;
  /// Completes "restarting, as ...".
  std::string cause;
};

/// Pause, and then read the Secret and the pods again. `what` completes "waiting for ...".
struct AwaitPods {
  std::string what;
  std::optional<Workload> rollout;
};

/// Add these to the ConfigMap, and then read everything again.
struct ListRevoked {
  std::vector<RevokedCa> entries;
  pki::Bundle cas;
};

/// Pause, and then read again. `what` completes "waiting for ...".
struct Requeue {
  std::string what;
  /// Set if it is enough to read these again.
  TargetIds targets;
};

struct Done {};

using Step = std::variant<ReadMore, Search, CheckPermissions, EndChecks, Prepare, RequestCertificate, Issue,
                          Save, InjectCaBundle, WaitForPropagation, Deliver, ReadPods, ProbePods, Sleep,
                          Restart, AwaitPods, ListRevoked, Requeue, Done>;

/// The protocol: the one thing to do next. Throws an Error if only the user can help.
Step next_step(const State& state, const Spec& spec, const Progress& progress);

/// What a run remembers of its first reading.
Progress begin(const State& state);

/// Whether the current certificate keeps the promise of exit 0, whatever else is unfinished.
bool can_fall_back(const State& state, const Spec& spec);

}  // namespace webhook_init::rotation
