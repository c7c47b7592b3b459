#pragma once

#include <span>
#include <string>
#include <vector>

#include "manifests/policy_refs.hpp"

/// Admission policies, from the chart's files/policies.yaml. Each function gives a policy and its binding, or
/// nothing if the Spec has no object for it to match.
namespace webhook_init::manifests {

/// Refills an emptied caBundle from the old object.
std::vector<json::value> keep(const rotation::Spec& spec, std::string_view version);

/// Refills it from the Secret, where the old object has none.
std::vector<json::value> keep_from_secret(const rotation::Spec& spec, std::string_view version);

/// Refuses each write by this ServiceAccount, in the Specs' namespace, that none of them calls for. Two
/// guards for one account would refuse each other's writes, so the first Spec names the one for all.
std::vector<json::value> guard(std::span<const rotation::Spec> specs, const std::string& service_account);

/// What the account can still do under the guard, beyond changing caBundles, its Secret's data and our
/// annotations.
std::vector<std::string> unguarded(const rotation::Spec& spec);

/// Whether `policy`, as the cluster holds it, has this release's variables, the Spec's named targets, and the
/// certificate's names with no other Service or host.
bool is_up_to_date(const json::value& policy, const PolicyRole& role, const rotation::Spec& spec);

}  // namespace webhook_init::manifests
