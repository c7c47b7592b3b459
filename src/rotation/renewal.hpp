#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/duration.hpp"
#include "rotation/state.hpp"

namespace webhook_init::rotation {

inline constexpr Duration default_validity = 10 * year;

/// Why no pod may be given what `pair` holds: it is missing, broken, out of date or lacks one of `names`.
std::optional<Finding> invalid_reason(const pki::ParsedKeyPair& pair, const pki::Names& names,
                                      const State& state);

/// When trust in `chain` ends under the stored CAs.
Time end_of(const pki::Chain& chain, const State& state);

Duration lifetime_of(const pki::Certificate& leaf);
/// Whether a CA of the user's ends with it, and so may have shortened its life.
bool is_cut_short(const pki::Chain& chain, const State& state);

/// The lifetime of the next certificate: the flag's, else the recorded one, else ten years. `run` goes
/// straight to ten years, since nothing may be left to renew its copy.
Duration lifetime(const State& state, const Spec& spec);

/// The flag's, else the one that was recorded with this lifetime.
std::optional<Duration> renew_before(const State& state, const Spec& spec);

/// The key type of the next certificate: that of the one that we stored, else the default, unless
/// `changes_key_type` lets the flag replace it.
std::string key_type(const State& state, const Spec& spec);

/// Whether a command with `wanted` for its --key-type replaces a working key of the type `stored`. A pod's
/// `run` does so only away from the default, or pods with old and new flags would reissue in turns.
bool changes_key_type(std::string_view stored, std::string_view wanted, bool starts_pod);

/// `names`, less those that the user can do without and that the name constraints of `cas` forbid.
pki::Names permitted_names(pki::Names names, const pki::Bundle& cas, const Spec& spec);

/// The names that the stored certificate must have.
pki::Names required_names(const State& state, const Spec& spec);

/// When `chain` is due for renewal: --renew-before its end, or for the last third of its lifetime. Nothing if
/// its CA ends with it, so that no renewal would help.
std::optional<Time> renewal_time(const pki::Chain& chain, const State& state, const Spec& spec);

/// Throws an Error if every run would renew.
void reject_endless_renewal(const State& state, const Spec& spec);

/// Due, or in the last third of its life when its CA leaves no room for a longer one.
bool is_near_end(const pki::Chain& chain, const State& state, const Spec& spec);

/// When a certificate issued now would end.
Time replacement_end(const State& state, const Spec& spec);

/// Why a certificate that works should be replaced all the same.
std::optional<Finding> renewal_reason(const pki::Chain& chain, const State& state, const Spec& spec);

/// Why `refresh` would replace a certificate that `run` keeps, given the same flags.
std::optional<Finding> left_to_refresh(const pki::Chain& chain, const State& state, Spec spec);

/// Why a new certificate must be issued. Reasons to renew a working one apply only to `first_fingerprints`,
/// those stored at the run's first read: a later one is another run's answer to the same need, and refusing
/// it could go on for ever.
std::optional<Finding> reason_to_issue(const State& state, const Spec& spec,
                                       const std::vector<std::string>& first_fingerprints);

/// The served names, or with `drops_names` only those that a flag gives or a target calls. Throws an Error if
/// a target calls one that we may not sign.
pki::Names names_to_issue(const State& state, const Spec& spec, bool drops_names);

}  // namespace webhook_init::rotation
