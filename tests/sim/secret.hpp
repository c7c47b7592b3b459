#pragma once

#include <memory>
#include <string>
#include <vector>

#include "adapters/stores/secret_format.hpp"
#include "rotation/state.hpp"

namespace webhook_init::sim {

/// A Secret as the API server holds it. With no version, it is absent.
struct Secret {
  rotation::SecretState stored;
  /// Only in schedules that use the real format, which is slow to parse.
  std::shared_ptr<const json::value> object;
  /// It has the mark of what `uninstall` may delete.
  bool managed = false;

  // Known only to the judge, and restored with the rest.
  /// Its key is someone else's.
  bool is_foreign = false;
  /// What runs with this Secret have named.
  std::set<std::string> hosts;
  rotation::TargetIds targets;
  /// We issued its newest certificate, and no `refresh` has given --validity since.
  bool keeps_lifetime = false;
};

/// What a run with these names for the Secret's keys reads. `secret` is absent, or has its `object`.
adapters::Contents decode(const Secret& secret, const rotation::KeyNames& key_names);

/// `secret` after a JSON merge patch.
Secret patched(Secret secret, const json::object& patch);

/// `secret` after a write of `stored`, with no format in between.
Secret overwritten(Secret secret, const rotation::SecretState& stored);

/// What a write did wrong to the Secret's keys: each must keep its purpose, and those of one purpose be
/// alike.
std::string fault_in_keys(const Secret& before, const Secret& after);

/// The names that some runs give in place of the standard ones.
inline const rotation::KeyNames other_key_names{"server.crt", "server.key", "ca.pem"};

}  // namespace webhook_init::sim
