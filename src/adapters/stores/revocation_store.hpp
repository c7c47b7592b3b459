#pragma once

#include "kube/client.hpp"
#include "manifests/object_refs.hpp"
#include "rotation/ports.hpp"

namespace webhook_init::adapters {

/// The ConfigMap of revoked CAs beside the Spec's Secret. A CA in another namespace is revoked in the one
/// there.
class RevocationStore final : public rotation::Revocations {
 public:
  RevocationStore(kube::Client& client, const rotation::Spec& spec)
      : client_(client), spec_(spec), object_(manifests::revocations_ref(spec.secret->id.ns)) {}

  rotation::RevocationList read() override;
  std::optional<WriteError> add(const rotation::RevocationList& list,
                                const std::vector<rotation::RevokedCa>& entries) override;

 private:
  rotation::RevocationList read(const kube::ObjectRef& object);

  kube::Client& client_;
  const rotation::Spec& spec_;
  kube::ObjectRef object_;
};

}  // namespace webhook_init::adapters
