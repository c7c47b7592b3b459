#pragma once

#include "commands/api_connection.hpp"
#include "commands/command.hpp"

namespace webhook_init::commands {

/// What a command will do with its Spec, which decides how strictly the input is checked.
struct SpecUse {
  rotation::Mode mode = rotation::Mode::run;
  /// It needs a Secret or a directory.
  bool has_certificate = true;
  /// With no Service, Secret or directory, it is about the whole namespace.
  bool surveys = false;
  /// It writes the configurations, so a value that the API server refuses is an error.
  bool applies = false;
  /// It never asks the API server to validate them, so a field that we do not know is an error.
  bool offline = false;
};

/// Reads the files that the flags name and finds the default namespace, and then parses the flags.
rotation::Spec load_spec(Flags flags, const StringMap& environment, const SpecUse& use);

ApiConnection connection_for(const Invocation& invocation, const rotation::Spec& spec);

/// Reads the Secret for a Spec with `Scope::secret`, and returns any other as it is.
rotation::Spec complete_spec(rotation::Spec spec, ApiConnection& connection);

}  // namespace webhook_init::commands
