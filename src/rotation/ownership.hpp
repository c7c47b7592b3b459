#pragma once

#include <string>
#include <vector>

#include "rotation/state.hpp"

/// Whose key a Secret or a directory holds.
namespace webhook_init::rotation {

enum class Ownership {
  /// Absent, keyless, written by us, or plainly this webhook's and so taken over.
  ours,
  /// It has a controlling owner, or is a replica. We use its certificate while that works, and never write
  /// it.
  controlled,
  /// Someone else's. Injecting its CA would make it look like ours to the next run, so we do not use it at
  /// all.
  foreign,
  /// Another issuer writes it.
  off_limits,
  /// A later release of ours wrote it, so not even --adopt makes it ours.
  newer_format,
};

struct SecretOwnership {
  Ownership ownership = Ownership::ours;
  /// What the Secret holds and who owns it. Set for one that is ours only through `--adopt`, too.
  std::string evidence;

  bool forbids_any_use() const {
    return ownership == Ownership::off_limits || ownership == Ownership::newer_format;
  }
};

SecretOwnership secret_ownership(const State& state, const Spec& spec);

/// Whether it would be ours without --adopt and --replace-certificate.
bool is_ours_unasked(const State& state, const Spec& spec);

/// Why the Secret's data may not be changed, with the way out.
std::optional<Error> why_unwritable(const State& state, const Spec& spec);

/// Throws an Error for a Secret whose ownership forbids any use.
void reject_off_limits(const State& state, const Spec& spec);

/// Throws an Error if cert-manager, asked to fill the Secret, would replace someone else's key.
void reject_foreign_secret(const State& state, const Spec& spec);

/// Whose key it is that two plain files in the directory hold, or an empty string if we may replace them.
std::string why_not_overwrite_files(std::string_view certificate, std::string_view key, const Spec& spec);

/// The newest certificate in the store, if we issued it there. Another tool's choices are not ours.
const pki::Chain* our_newest(const State& state, const Spec& spec);

}  // namespace webhook_init::rotation
