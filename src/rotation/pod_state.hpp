#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/labels.hpp"
#include "pki/key_pair.hpp"
#include "rotation/spec.hpp"

/// What a run has read of the workloads, pods and Services in its namespace.
namespace webhook_init::rotation {

/// What --restart writes into a pod template, and so what each pod of that rollout carries.
struct Stamp {
  std::string fingerprint;
  /// Lets the same certificate be rolled out again, when the pods must be newer than the Secret.
  std::string restarted_at;

  bool operator==(const Stamp&) const = default;
};

/// A pod that may be serving, or the template of a workload.
struct PodState {
  /// For messages, as in "Pod ns/name".
  std::string name;
  /// NAMESPACE/NAME of each Secret that it mounts, or has webhook-init copy.
  std::set<std::string> secrets;
  Stamp stamp;
  Time created_at;
  /// When it first ran with a certificate, if it has.
  std::optional<Time> started_at;
  bool terminating = false;
  /// Which of `Spec::restart` controls it.
  std::optional<Workload> workload;
  /// The Services that select it, each with its HOST:PORT for every port of that Service.
  std::map<std::string, std::map<int, std::string>> services;
  /// What it presented in a handshake, if there was one.
  std::optional<pki::Chain> presented;
  /// On its other ports, which may serve other Secrets.
  std::vector<pki::Chain> also_presented;
};

struct WorkloadState {
  Workload id;
  /// It does not exist, or may not be read. The rest is then empty.
  std::optional<Error> unreadable;
  std::string resource_version;
  PodState pod_template;
  StringMap pod_labels;
  /// A rollout may end its last pod before a new one exists.
  bool may_stop_all_pods = false;
  /// Why a change of template would not replace every pod.
  std::optional<Error> unrollable;
  /// Its controller has given up on the rollout.
  std::optional<Error> stalled;
  /// What the rollout still lacks.
  std::string unfinished;
  /// Its status shows that every pod, ready or not, is of the present template.
  bool has_only_new_pods = false;
  std::int64_t existing_pods = 0;
};

/// Try a handshake with each of these pods, which go by their names.
struct ProbePods {
  /// Where the API server calls it.
  std::map<std::string, std::string> addresses;
  /// The other ports of the certificate's Services, such as those for metrics or for peers.
  std::multimap<std::string, std::string> other_addresses;
};

/// Each includes those before it.
enum class PodDetail { workloads, pods, services };

struct PodsState {
  PodDetail detail = PodDetail::workloads;
  /// One for each of `Spec::restart`.
  std::vector<WorkloadState> workloads;
  std::vector<PodState> pods;
  /// The Services with a selector. Nothing shows which pods are behind the others.
  std::set<std::string> selecting_services;
  /// Of the namespace. They are read only if a workload may stop all its pods.
  StringMap namespace_labels;
  /// RBAC refused the list of pods, or that of Services.
  std::optional<Error> pods_unreadable;
  std::optional<Error> services_unreadable;
  bool probed = false;
};

}  // namespace webhook_init::rotation
