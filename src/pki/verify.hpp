#pragma once

#include <string>
#include <vector>

#include "pki/bundle.hpp"

namespace webhook_init::pki {

enum class Purpose { server, any };

/// What the API server makes of a TLS server's chain under one root CA. The host name is not checked.
struct Verdict {
  /// For each path that verifies, when all of its certificates are valid.
  std::vector<Validity> periods;
  /// Why a path does not. Both are empty if none leads to the root CA.
  std::string error;
};

Verdict verify(const Bundle& presented, const Certificate& root_ca, Purpose purpose = Purpose::server);

}  // namespace webhook_init::pki
