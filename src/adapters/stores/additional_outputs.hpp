#pragma once

#include "adapters/stores/secret_format.hpp"
#include "kube/client.hpp"

namespace webhook_init::adapters {

/// Keeps the keys of --additional-output in step with the certificate and the CAs.
class AdditionalOutputs {
 public:
  AdditionalOutputs(kube::Client& client, const rotation::Spec& spec) : client_(client), spec_(spec) {}

  /// Sets `outputs`, and adds those that need a write to `outdated_keys`.
  void read(Contents& contents);
  /// Sets those of `after`, and adds the changes to the `data` of a patch. Throws an Error for want of the
  /// password.
  void write(const Contents& before, rotation::SecretState& after, json::object& data);

 private:
  StringMap wanted(const Contents& before, const rotation::SecretState& after);
  std::string password(const std::string& source, const Contents& before);

  kube::Client& client_;
  const rotation::Spec& spec_;
};

}  // namespace webhook_init::adapters
