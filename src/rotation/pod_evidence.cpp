#include "rotation/pod_evidence.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "pki/issue.hpp"
#include "rotation/ownership.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

/// The pods of a first install are older than the Secret, since one of them made it.
bool has_only_certificate_ever(const PodState& pod, const State& state, const Spec& spec) {
  const pki::Certificate& leaf = state.stored.current.chain->leaf();
  return state.stored.first_certificate == short_fingerprint(leaf) && revocable(state, spec).empty() &&
         pod.started_at.value_or(Time::max()) >= leaf.validity().start + pki::backdating;
}

/// Another Secret that `pod` uses and whose CA is to be revoked, or an empty string.
std::string other_revoked_secret(const PodState& pod, const State& state, const Spec& spec) {
  for (const pki::Certificate& ca : pki::unexpired(revocable(state, spec), state.now)) {
    if (is_another_secrets(ca, spec) && pod.secrets.contains(ca.secret())) return ca.secret();
  }
  return {};
}

}  // namespace

bool has_current_certificate(const PodState& pod, const State& state, const Spec& spec) {
  if (!state.stored.current.chain) return false;
  if (pod.stamp.fingerprint == state.stored.current.fingerprint()) return true;
  return pod.secrets.contains(spec.secret_id()) &&
         (pod.created_at > state.stored.changed_at || has_only_certificate_ever(pod, state, spec));
}

void require_our_secret(const PodState& pod_template, const Spec& spec) {
  const auto& secrets = pod_template.secrets;
  if (secrets.contains(spec.secret_id())) return;
  throw Error(
      reason::input_invalid,
      "{} does not take its certificate from {}: its pod template {}. Restarting it would not prove that no "
      "pod needs an older CA, so nothing is revoked. Check --secret and --restart. If its pods do get that "
      "Secret, restart them first, and then run --revoke without --restart",
      pod_template.name, spec.store_name(),
      secrets.empty() ? "neither mounts a Secret nor runs `webhook-init run` with one"
                      : "uses Secret " + join({secrets.begin(), secrets.end()}));
}

void reject_other_secret(const PodState& pod_template, const State& state, const Spec& spec) {
  const std::string other = other_revoked_secret(pod_template, state, spec);
  if (other.empty()) return;
  throw Error(
      reason::input_invalid,
      "{} also uses Secret {}, whose CA --revoke would remove, so nothing is revoked. Check --secret. If the "
      "webhook has moved to {}, take the old Secret out of the pod template first",
      pod_template.name, other, spec.store_name());
}

void reject_dependent_pod(const PodState& pod, const State& state, const Spec& spec, bool before_renewal) {
  const bool has_older_certificate =
      pod.secrets.contains(spec.secret_id()) && (before_renewal || pod.created_at <= state.stored.changed_at);
  const std::string secret =
      has_older_certificate ? spec.secret_id() : other_revoked_secret(pod, state, spec);
  if (secret.empty()) return;
  throw Error(
      reason::input_invalid,
      "{} takes a certificate from Secret {} and may need a CA that --revoke would remove, but --restart "
      "does not name its workload, so nothing is revoked. Add that workload to --restart, or delete the pod",
      pod.name, secret);
}

}  // namespace webhook_init::rotation
