#pragma once

#include <optional>

#include "kube/client.hpp"
#include "rotation/ports.hpp"

namespace webhook_init::adapters {

class SelfSigner final : public rotation::Issuer {
 public:
  rotation::IssuerStatus read(Time /*now*/) override { return {}; }
  pki::Issued issue(const pki::Request& request) override { return pki::issue_self_signed(request); }
};

/// For a Secret that we never renew.
class NoIssuer final : public rotation::Issuer {
 public:
  rotation::IssuerStatus read(Time /*now*/) override { return {}; }
  pki::Issued issue(const pki::Request& /*request*/) override {
    throw Error(reason::issuer_invalid, "there is no issuer to renew the certificate; give --issuer");
  }
};

/// Signs with the user's CA, and only reads its Secret.
class CaSigner final : public rotation::Issuer {
 public:
  CaSigner(kube::Client& client, kube::ObjectRef secret, pki::Purpose purpose)
      : client_(client), secret_(std::move(secret)), purpose_(purpose) {}

  rotation::IssuerStatus read(Time now) override;
  pki::Issued issue(const pki::Request& request) override;

 private:
  kube::Client& client_;
  kube::ObjectRef secret_;
  pki::Purpose purpose_;
  std::optional<pki::Authority> authority_;
};

}  // namespace webhook_init::adapters
