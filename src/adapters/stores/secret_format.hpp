#pragma once

#include <string>

#include "adapters/stores/secret_keys.hpp"
#include "base/json.hpp"
#include "rotation/state.hpp"

/// The Secret's format, which docs/formats.md describes.
namespace webhook_init::adapters {

/// No earlier than the last change to its data. Its metadata is enough.
Time changed_at(const json::value& secret);

/// Only the certificates, as any issuer stores them. An empty object stands for no Secret.
rotation::SecretState certificates_in(const json::value& secret, const rotation::KeyNames& named);

struct Contents {
  rotation::SecretState stored;
  StringMap data;
  Placement placement;
  std::vector<std::string> issuer_annotations;
  /// The deploy tool that sets the data which we write, or did until we wrote it.
  std::string conflicting_manager;
};

/// With the state of the protocol.
Contents contents_of(const json::value& secret, const rotation::SecretSpec& spec);

/// What to tell the user about `Contents::conflicting_manager`.
std::string conflict_warning(const Contents& contents);

/// The merge patch from `before` to `stored`, or the whole Secret if there is none.
json::object secret_changes(const Contents& before, const rotation::SecretState& stored,
                            const rotation::SecretSpec& spec);

/// Makes `contents` what the Secret holds after those `changes`.
void remember_write(Contents& contents, const rotation::SecretState& stored, const json::object& changes);

}  // namespace webhook_init::adapters
