#pragma once

#include "adapters/stores/additional_outputs.hpp"
#include "manifests/object_refs.hpp"
#include "rotation/ports.hpp"

namespace webhook_init::adapters {

class SecretStore final : public rotation::Store {
 public:
  /// The Spec must have a Secret.
  SecretStore(kube::Client& client, const rotation::Spec& spec)
      : client_(client),
        spec_(*spec.secret),
        object_(manifests::secret_ref(spec_.id)),
        outputs_(client, spec) {}

  rotation::SecretState read() override;
  std::optional<WriteError> write(rotation::SecretState& stored) override;

 private:
  kube::Client& client_;
  const rotation::SecretSpec& spec_;
  kube::ObjectRef object_;
  AdditionalOutputs outputs_;
  Contents last_;
};

/// A Secret that someone else fills.
class OutsideStore final : public rotation::Store {
 public:
  /// The CAs in `ca_bundle` count as if they were in the Secret. With `for_cert_manager`, it must not be one
  /// of ours.
  OutsideStore(kube::Client& client, const rotation::SecretSpec& spec, pki::Bundle ca_bundle,
               bool for_cert_manager)
      : client_(client),
        spec_(spec),
        object_(manifests::secret_ref(spec.id)),
        ca_bundle_(std::move(ca_bundle)),
        for_cert_manager_(for_cert_manager) {}

  rotation::SecretState read() override;
  /// Always refused.
  std::optional<WriteError> write(rotation::SecretState& stored) override;

 private:
  kube::Client& client_;
  const rotation::SecretSpec& spec_;
  kube::ObjectRef object_;
  pki::Bundle ca_bundle_;
  bool for_cert_manager_;
};

}  // namespace webhook_init::adapters
