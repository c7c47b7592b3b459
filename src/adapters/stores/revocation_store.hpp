#pragma once

#include "kube/client.hpp"
#include "manifests/object_refs.hpp"
#include "rotation/ports.hpp"

namespace webhook_init::adapters {

/// The namespace's ConfigMap of revoked CAs.
class RevocationStore final : public rotation::Revocations {
 public:
  RevocationStore(kube::Client& client, const std::string& ns)
      : client_(client), object_(manifests::revocations_ref(ns)) {}

  rotation::RevocationList read() override;
  std::optional<WriteError> add(const rotation::RevocationList& list,
                                const std::vector<rotation::RevokedCa>& entries) override;

 private:
  kube::Client& client_;
  kube::ObjectRef object_;
};

}  // namespace webhook_init::adapters
