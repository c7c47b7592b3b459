#pragma once

#include <map>
#include <string>
#include <vector>

#include "rotation/reach.hpp"

namespace webhook_init::rotation {

struct BundleChange {
  std::size_t index;
  pki::Bundle bundle;
};

/// One write to one object.
struct Change {
  /// An index into the State's targets.
  std::size_t target;
  std::vector<BundleChange> client_configs;
  /// For the log.
  std::string summary;
  /// What was wrong with one of its bundles, if anything was.
  Reason reason;
};

/// Why the API server would reject the current certificate, or why the bundle needs a write all the same.
std::optional<Reason> bundle_problem(const ClientConfig& config, const State& state);

/// The CAs that each clientConfig is to lose.
using Removals = std::map<const ClientConfig*, pki::Bundle>;

/// The stored CAs that are neither expired nor revoked for this host.
pki::Bundle publishable_cas(const State& state, const std::string& host);

/// Each of `refs` that is writable gains what it lacks of those, and loses only its `removals` and what is
/// expired or unreadable. Only for objects that need a write. Throws an Error rather than grow a bundle past
/// its bound.
std::vector<Change> changes(const ClientConfigRefs& refs, const State& state, const Spec& spec,
                            const Removals& removals = {});

/// Whether it restores trust that was lost. The replicas of a first install, which fill in for each other, do
/// not.
bool is_repair(const Change& change, const State& state);

/// Makes `target` what it is after the write.
void apply(const Change& change, std::string resource_version, Target& target);

}  // namespace webhook_init::rotation
