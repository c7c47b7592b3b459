#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace webhook_init::adapters {

/// NAMESPACE/NAME of the Secret that `webhook-init run` would use with these words, or an empty string.
using SecretOfRun = std::string (*)(const std::vector<std::string>& words, const std::string& ns);

/// NAMESPACE/NAME of each Secret from which a pod with this spec, in `ns`, may take a private key: those
/// that it mounts, reads into its environment or names in a flag, and those of its `webhook-init run`
/// containers. A volume with only `ca_key` or ca.crt in it is a client's.
std::set<std::string> secrets_of(const json::value& pod_spec, const std::string& ns,
                                 const std::string& ca_key, SecretOfRun secret_of_run);

}  // namespace webhook_init::adapters
