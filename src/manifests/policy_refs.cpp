#include "manifests/policy_refs.hpp"

#include <fmt/core.h>

namespace webhook_init::manifests {
namespace {

/// The chart's _policies.tpl builds the same.
std::string installation_name(const rotation::Spec& spec) {
  if (!spec.secret) return sha256(spec.server_name()).substr(0, 8);
  const std::string name = spec.secret->id.ns + '.' + spec.secret->id.name;
  constexpr std::size_t longest = 200;
  return name.size() <= longest ? name : spec.secret->id.ns + '.' + sha256(name).substr(0, 8);
}

}  // namespace

PolicyRef policy_ref(const rotation::Spec& spec, const PolicyRole& role, std::string_view mutating_version) {
  constexpr std::string_view group = "admissionregistration.k8s.io";
  const std::string name = fmt::format("webhook-init.{}.{}", installation_name(spec), role.name);
  if (role.mutating) {
    return {{{group, "mutatingadmissionpolicies", "MutatingAdmissionPolicy", mutating_version}, {}, name},
            {{group, "mutatingadmissionpolicybindings", "MutatingAdmissionPolicyBinding", mutating_version},
             {},
             name}};
  }
  return {{{group, "validatingadmissionpolicies", "ValidatingAdmissionPolicy"}, {}, name},
          {{group, "validatingadmissionpolicybindings", "ValidatingAdmissionPolicyBinding"}, {}, name}};
}

bool can_have_policies(const rotation::Spec& spec) {
  return spec.secret || !spec.targets.named.empty() || !spec.targets.selector.empty();
}

}  // namespace webhook_init::manifests
