#pragma once

#include <map>
#include <string>

#include "pki/issue.hpp"

namespace webhook_init::sim {

/// Real certificates, dated to the day so that schedules can share them. One pool gives none twice.
class CertificatePool {
 public:
  /// Under a fresh CA, or under one of the company's lasting ones.
  pki::Issued issue(const pki::Request& request, std::optional<int> company_ca = std::nullopt);
  static const pki::Authority& authority(int company_ca);

  /// Swaps a chain that was parsed anew for the one that was issued, which remembers its verifications.
  static void share(pki::ParsedKeyPair& pair);

 private:
  std::map<std::string, int> issued_;
};

}  // namespace webhook_init::sim
