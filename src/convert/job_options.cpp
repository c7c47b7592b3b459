#include "convert/job_options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "manifests/policy_refs.hpp"

namespace webhook_init::convert {

// A kind that the cluster lacks would fail the deploy, so only the user can say that it is served.
std::string JobOptions::keep_version() const {
  if (value("/policies/enabled") == false || !is_on("/policies/keep")) return {};
  if (std::string given = string_at(values, "/policies/apiVersion"); !given.empty()) return given;
  for (const std::string_view version : manifests::mutating_policy_versions) {
    const std::string kind = fmt::format("admissionregistration.k8s.io/{}/MutatingAdmissionPolicy", version);
    if (std::ranges::count(api_versions, kind) > 0) return std::string(version);
  }
  const bool is_served = kubernetes ? *kubernetes >= 36 : is_on("/policies/enabled");
  return std::string(is_served ? manifests::mutating_policy_versions.front() : "");
}

bool JobOptions::has_guard() const {
  return value("/policies/enabled") != false && is_on("/policies/guardJobs") && kubernetes.value_or(30) >= 30;
}

}  // namespace webhook_init::convert
