#include "adapters/policies/installed_policies.hpp"

#include <algorithm>

#include "manifests/admission_policies.hpp"

namespace webhook_init::adapters {
namespace {

bool is_enforced(const json::value& binding, const manifests::PolicyRole& role) {
  return role.mutating || std::ranges::count(strings_at(binding, "/spec/validationActions"), "Deny") > 0;
}

/// Nothing if the cluster does not serve this version.
std::optional<InstalledPolicy> read_policy(kube::Client& client, const rotation::Spec& spec,
                                           const manifests::PolicyRole& role, std::string_view version) {
  InstalledPolicy found{role, manifests::policy_ref(spec, role, version), "unknown"};
  const kube::Response policy = client.read(kube::get(found.ref.policy));
  if (policy.cause == WriteError::Cause::resource_not_served) return std::nullopt;
  const auto is_answer = [](const kube::Response& response) {
    return response.result == kube::Result::ok || response.result == kube::Result::absent;
  };
  if (!is_answer(policy)) return found;
  const kube::Response binding = client.read(kube::get(found.ref.binding));
  found.has_policy = policy.result == kube::Result::ok;
  found.has_binding = binding.result == kube::Result::ok;
  if (!found.has_policy) {
    found.state = "absent";
  } else if (found.has_binding && is_enforced(binding.body, role)) {
    found.state = manifests::is_up_to_date(policy.body, role, spec) ? "active" : "outdated";
  } else if (is_answer(binding)) {
    found.state = "unbound";
  }
  return found;
}

}  // namespace

std::vector<InstalledPolicy> read_policies(kube::Client& client, const rotation::Spec& spec) {
  std::vector<InstalledPolicy> all;
  if (!manifests::can_have_policies(spec)) return all;
  for (const manifests::PolicyRole& role : manifests::policy_roles) {
    std::optional<InstalledPolicy> found;
    for (const std::string_view version : manifests::mutating_policy_versions) {
      found = read_policy(client, spec, role, version);
      if (found || !role.mutating) break;
    }
    all.push_back(found.value_or(InstalledPolicy{role, manifests::policy_ref(spec, role), "absent"}));
  }
  return all;
}

}  // namespace webhook_init::adapters
