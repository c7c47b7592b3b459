#pragma once

#include <optional>
#include <string>

#include "commands/flags/flags.hpp"

namespace webhook_init::commands {

/// What a command's help says around its flags.
struct Usage {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
};

struct Parsed {
  Flags flags;
  /// If it was asked for.
  std::optional<std::string> help;
};

// `words` excludes the command's name. All throw a UsageError.

Parsed parse_with_cli11(const Usage& usage, const FlagGroups& groups, const Words& words);

/// The same syntax, for a command line of which `groups` describe only a part.
Flags parse_known_flags(const FlagGroups& groups, const Words& words);

/// For kube-webhook-certgen's commands. Go's pflag differs from CLI11: a boolean takes a value only after
/// `=`, any word can be a value, and stray words are ignored.
Parsed parse_as_pflag(const Usage& usage, const FlagGroups& groups, const Words& words);

}  // namespace webhook_init::commands
