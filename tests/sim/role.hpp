#pragma once

#include <map>
#include <string>

#include "adapters/stores/secret_keys.hpp"
#include "rotation/state.hpp"

namespace webhook_init::sim {

enum class Installation {
  home,
  /// Another release in the same namespace, with entries in the same configuration.
  neighbour,
  /// The same chart in another namespace.
  staging,
  /// A server outside the cluster, with a directory and no Secret.
  laptop,
};

/// The simulation finds the Deployment by the installation, whatever its name.
inline const rotation::Workload own_deployment{"Deployment", "hook"};

/// A command line, and whose it is.
struct Role {
  Installation installation = Installation::home;
  rotation::Spec spec;
  /// The targets that its flags name or select.
  rotation::TargetIds named;
  rotation::KeyNames key_names;
  bool uninstall = false;
  /// It is no command, but the kubelet of a pod that mounts the Secret.
  bool mounts = false;
  bool broken_issuer = false;
  /// It also names a target that it may not read.
  bool forbidden_target = false;
  /// The chance, in percent, of each kind of fault at each request.
  int faults = 0;

  /// As the printed RBAC has it.
  bool may_list_targets() const { return spec.is_refresh(); }
};

/// What a command has last read, and when by `Model::serial`. No run can answer for what others did later.
struct Sight {
  int start = 0;
  std::map<rotation::TargetId, int> targets;
  /// As `targets`, but not moved on by the run's own writes.
  std::map<rotation::TargetId, int> readings;
  int secret = 0;
  int pods = 0;
  int search = 0;
  pki::Bundle stored_cas;
  /// What the Secret served when the run last saw it.
  std::set<std::string> served_hosts;
  rotation::TargetIds served_targets;
  rotation::RevocationList revocations;

  int of(const rotation::TargetId& id) const { return targets.contains(id) ? targets.at(id) : start; }
};

}  // namespace webhook_init::sim
