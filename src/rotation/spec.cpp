#include "rotation/spec.hpp"

namespace webhook_init::rotation {

Storage Spec::storage() const {
  if (!secret) return Storage::directory;
  if (std::holds_alternative<ExternalIssuer>(issuer)) return Storage::external;
  return std::holds_alternative<CertManagerIssuer>(issuer) ? Storage::cert_manager : Storage::secret;
}

bool Spec::needs_cluster() const {
  return secret || std::holds_alternative<CaIssuer>(issuer) || expose.service || !targets.named.empty() ||
         !targets.selector.empty() || !targets.remove.empty();
}

}  // namespace webhook_init::rotation
