#pragma once

#include <openssl/types.h>

#include <set>
#include <string>
#include <vector>

/// Key usages and extended key usages, by the names of Kubernetes and cert-manager with dashes for spaces.
namespace webhook_init::pki {

inline constexpr std::string_view signs_certificates = "cert-sign";

std::vector<std::string_view> usage_names();

/// Those that have a name.
std::set<std::string> usages_of(const X509& x509);
void add_usages(X509& x509, const std::set<std::string>& usages);

/// With no extended key usage, a certificate is good for everything.
bool allows(const std::set<std::string>& usages, std::string_view extended_usage);

}  // namespace webhook_init::pki
