#pragma once

#include "commands/flags/flags.hpp"
#include "manifests/configurations.hpp"
#include "rotation/spec.hpp"

/// From flags to a Spec. All of it is pure, and throws a UsageError for what is wrong.
namespace webhook_init::commands {

/// Every group below, and the process's flags.
FlagGroups spec_flags();

/// The server keys of older markers stand in for flags that were not given.
void add_marker_defaults(Flags& flags, const manifests::ServerDefaults& defaults);

/// --namespace must be set, unless nothing needs a namespace.
rotation::Spec parse_spec(rotation::Mode mode, const Flags& flags, const manifests::Sources& sources);

/// NAMESPACE/NAME of the Secret that `run` would use with these words in a pod in `ns`, or an empty string.
/// The pod may have another release, so unknown words are passed over. It never throws a UsageError.
std::string secret_of_run(const Words& words, const std::string& ns);

// Each group is declared and parsed in the file of its name. `parse_spec` calls them in this order, and each
// may read what the earlier ones have put into the Spec.

FlagGroup name_flags();
/// Returns where configurations should point.
manifests::Server parse_names(const Flags& flags, rotation::Spec& spec);

FlagGroup storage_flags();
void parse_storage(const Flags& flags, rotation::Spec& spec);
/// Empty if the flags call for no Secret.
std::string secret_name(const Flags& flags);
/// That of the Secrets, ours and the CA's.
std::string secret_namespace(const Flags& flags, const rotation::Spec& spec);

FlagGroup certificate_flags();
void parse_certificate(const Flags& flags, rotation::Spec& spec);

FlagGroup issuer_flags();
void parse_issuer(const Flags& flags, rotation::Spec& spec);

FlagGroup target_flags();
void parse_targets(const Flags& flags, rotation::Spec& spec);

FlagGroup install_flags();
void parse_install(const Flags& flags, const manifests::Sources& sources, const manifests::Server& server,
                   rotation::Spec& spec);

}  // namespace webhook_init::commands
