#include "rotation/spec.hpp"

#include <fmt/core.h>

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

std::string default_secret_name(std::string_view service, std::string_view issuer) {
  return fmt::format("{}{}-tls", service, issuer == "cert-manager" ? "-cert-manager" : "");
}

}  // namespace webhook_init::rotation
