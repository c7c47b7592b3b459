#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rotation/state.hpp"

/// Where the flags and the cluster disagree. All of this is known before the first write.
namespace webhook_init::rotation {

/// For each named object with no clientConfig of ours, what it points at instead.
std::vector<Error> misdirected(const State& state, const Spec& spec);

/// The recorded targets that this account may neither get nor list, so that it cannot tell whether they
/// exist.
std::vector<Error> unreadable_targets(const State& state, const Spec& spec);

/// A recorded configuration with all its webhooks removed, as people do in an outage. It will be back.
bool is_emptied(const Target& target, const SecretState& stored);

/// Throws an Error for the first target that is unreadable, misdirected or someone else's. `earlier_names`
/// are those that the store had when the run began.
void reject_bad_targets(const State& state, const Spec& spec, const pki::Names& earlier_names);

/// The named objects that are absent, and the selector if it finds nothing of ours.
std::vector<std::string> missing(const State& state, const Spec& spec);

/// For a key of a deleted or replaced Secret that is still trusted.
std::optional<Finding> earlier_key_warning(const State& state, const Spec& spec);

/// One for each item of --forget that `record` lacks.
std::vector<Finding> nothing_to_forget(const State& state, const Spec& spec);

/// What the user should know, though the run can go on.
std::vector<Finding> warnings(const State& state, const Spec& spec);

}  // namespace webhook_init::rotation
