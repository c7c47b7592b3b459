#include "rotation/revocation_checks.hpp"

#include <algorithm>

#include "pki/issue.hpp"
#include "rotation/annotations.hpp"
#include "rotation/preflight.hpp"
#include "rotation/requests.hpp"
#include "rotation/restart.hpp"
#include "rotation/restart_need.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

/// With a mistyped or forgotten --secret, the command would succeed, and would leave the leaked key trusted.
void reject_unused_secret(const ClientConfigRefs& ours, const State& state, const Spec& spec) {
  pki::Bundle trusted;
  for (const ClientConfigRef& ref : ours)
    trusted = pki::merged(std::move(trusted), pki::unexpired(ref.config->bundle, state.now));
  const auto is_recorded = [&](const pki::Certificate& ca) {
    return is_our_ca(ca, spec) || pki::contains(state.stored.ca_bundle, ca);
  };
  const auto other_secret = [&](const PodState& pod) {
    const auto ca = std::ranges::find_if(trusted, [&](const pki::Certificate& each) {
      return !is_our_ca(each, spec) && pod.secrets.contains(each.secret());
    });
    return ca == trusted.end() ? std::string() : ca->secret();
  };
  const auto refuse = [&](const std::string& evidence) {
    throw Error(reason::proof_missing, "nothing is revoked, as {} may not be this webhook's: {}",
                spec.store_name(), evidence)
        .with_remedy(
            "Check --secret. If the webhook has moved to this Secret, take the old one out of its pod "
            "template, and prove the move with --restart KIND/NAME");
  };
  const bool is_trusted = trusted.empty() || !spec.we_issue() || std::ranges::any_of(trusted, is_recorded);
  const auto workloads = workloads_to_restart(state, spec);
  for (const WorkloadState* workload : workloads) {
    if (const std::string other = other_secret(workload->pod_template); !is_trusted && !other.empty())
      refuse(fmt::format("{} also uses Secret {}, and the targets trust only that",
                         describe(workload->id, spec.ns), other));
  }
  if (!workloads.empty()) return;
  if (!is_trusted) {
    const pki::Certificate& ca = trusted.back();
    refuse(fmt::format("the targets trust {}, and no CA of it",
                       ca.secret().empty() ? '"' + ca.subject() + '"' : "Secret " + ca.secret()));
  }
  const auto serves_us = [&](const PodState& pod) {
    return uses_our_secret(pod, spec) ||
           (pod.presented && pod.presented->trusted_until(state.stored.ca_bundle, state.now));
  };
  if (std::ranges::any_of(state.pods->pods, serves_us)) return;
  for (const PodState& pod : state.pods->pods) {
    if (!other_secret(pod).empty() || (pod.presented && is_behind(pod, hosts_of(ours), spec)))
      refuse(fmt::format("no pod uses it, and {} has its certificate from elsewhere", pod.name));
  }
}

/// Even an emergency is no reason to cut off the pods of the Secret that the user meant.
void reject_mistyped_secret(const State& state, const Spec& spec) {
  if (!state.stored.resource_version.empty()) return;
  std::string other;
  for (const ClientConfigRef& ref : our_client_configs(state, spec)) {
    for (const pki::Certificate& ca : pki::unexpired(ref.config->bundle, state.now)) {
      if (is_our_ca(ca, spec)) return;
      if (!ca.secret().empty()) other = ca.secret();
    }
  }
  if (other.empty()) return;
  throw Error(reason::proof_missing,
              "nothing is revoked, as {} does not exist and the targets trust Secret {}", spec.store_name(),
              other)
      .with_remedy(
          "Check --secret. If the webhook is moving to this Secret, first run `refresh` without --revoke");
}

/// A CA that does not name our Secret may also be another server's, and nothing shows who is behind this one.
void reject_unnamed_servers(const ClientConfigRefs& ours, const pki::Bundle& leaving, const State& state,
                            const Spec& spec) {
  for (const ClientConfigRef& ref : ours) {
    const auto is_shared = [&](const pki::Certificate& ca) {
      return !is_our_ca(ca, spec) && !is_needed(ca, {.issuer = state.issuer}) &&
             pki::contains(ref.config->bundle, ca);
    };
    if (ref.requested || spec.scope == Scope::secret || has_known_pods(ref.config->host, state, spec) ||
        std::ranges::none_of(leaving, is_shared))
      continue;
    throw Error(
        reason::proof_missing,
        "--revoke would also remove a CA from {}, which calls {}. No flag names that server, and nothing "
        "shows which pods it has, so nothing is revoked",
        describe(ref), ref.config->address)
        .with_remedy(
            "If it uses {}, name it with --service or --host. If not, first run `refresh --forget host/{}`",
            spec.store_name(), ref.config->host);
  }
}

void require_our_secret(const WorkloadState& workload, const Spec& spec) {
  const std::set<std::string>& secrets = workload.pod_template.secrets;
  if (uses_our_secret(workload.pod_template, spec)) return;
  throw Error(
      reason::proof_missing,
      "{} does not take its certificate from {}: its pod template {}. Restarting it would not prove that "
      "no pod needs an older CA, so nothing is revoked",
      describe(workload.id, spec.ns), spec.store_name(),
      secrets.empty() ? "neither mounts a Secret nor runs `webhook-init run` with one"
                      : "uses Secret " + join({secrets.begin(), secrets.end()}))
      .with_remedy(
          "Check --secret and --restart. If its pods do get that Secret, run `refresh --force --restart` "
          "first, and then --revoke without --restart from where the pods can be reached");
}

std::optional<Step> check_proof(const State& state, const Spec& spec, bool renews) {
  const ClientConfigRefs ours = our_client_configs(state, spec);
  const pki::Bundle leaving =
      renews ? pki::merged(state.stored.ca_bundle, older_cas(state, spec)) : older_cas(state, spec);
  const bool has_unrecorded = !unrecorded_cas(ours, state, spec).empty();
  if (!renews && leaving.empty() && !has_unrecorded) return {};
  if (auto step = read_pods(PodDetail::services, state, spec)) return step;
  for (const WorkloadState* workload : workloads_to_restart(state, spec)) {
    if (const auto error = why_not_restart(*workload, state, spec)) throw *error;
    require_our_secret(*workload, spec);
  }
  reject_unused_secret(ours, state, spec);
  if (!renews && leaving.empty() && !spec.restarts()) return {};
  reject_unnamed_servers(ours, leaving, state, spec);
  if (const auto error = why_no_proof(dependent_pods(leaving, state, spec, renews), state, spec, renews))
    throw error->about("nothing is renewed or revoked");
  return {};
}

/// Neither an outside issuer's Secret nor the first release's CAs show which CAs a Secret has had.
void check_unrecorded_are_gone(const State& state, const Spec& spec) {
  for (const pki::Certificate& ca : unrecorded_cas(our_client_configs(state, spec), state, spec)) {
    const bool may_be_ours =
        spec.secret && ca.is_single_use_ca() && ca.secret().empty() && !ca.is_for_directory();
    if (spec.we_issue() && !may_be_ours) continue;
    throw Error(reason::proof_missing,
                "\"{}\" may have signed the leaked key, and is still trusted, as nothing proves that no pod "
                "depends on it",
                ca.subject())
        .with_remedy(
            "Give --restart with the workload of every pod behind the Service, or in an emergency --service "
            "and --cut-off-pods");
  }
}

/// Under a lasting CA, a revocation that has found no CA to remove has revoked nothing. A retry is no such
/// case.
void check_a_ca_has_gone(const State& state, const Spec& spec, const Progress& progress) {
  const Time renewed_at = spec.we_issue()
                              ? state.stored.current.chain->leaf().validity().start + pki::backdating
                              : state.stored.changed_at;
  const auto is_done = [&](const RevokedCa& entry) {
    return entry.secret == spec.secret_id() && entry.revoked_at >= renewed_at;
  };
  if (!progress.revoked.empty() || std::ranges::any_of(state.revocations.entries, is_done)) return;
  throw Error(
      reason::ca_still_signs,
      "nothing was revoked: the targets trust no CA but those in {}, so every certificate that those have "
      "signed still verifies",
      spec.store_name())
      .with_remedy("Give the issuer a new CA, renew the certificate, and run this again");
}

}  // namespace

std::optional<Error> why_no_proof(const PodRefs& pods, const State& state, const Spec& spec, bool renews) {
  for (const auto& unreadable : {state.pods->pods_unreadable, state.pods->services_unreadable}) {
    if (unreadable) return unreadable->about("nothing proves that no pod needs an older CA");
  }
  for (const std::string& host : hosts_of(our_client_configs(state, spec))) {
    const auto service = service_of(host);
    if (!service || service->ns == spec.ns) continue;
    return Error(reason::proof_missing,
                 "the pods of Service {} are not in --namespace {}, so they give no proof", service->text(),
                 spec.ns)
        .with_remedy(
            "Give --namespace {}. In an emergency, --revoke --cut-off-pods removes the CA regardless",
            service->ns);
  }
  const auto workloads = workloads_to_restart(state, spec);
  const auto is_restarted = [&](const PodState& pod) {
    return (renews || proof_time(state, spec) != Time::max()) &&
           std::ranges::any_of(workloads, [&](const auto* each) {
             return each->id == pod.workload && !each->unrollable &&
                    uses_our_secret(each->pod_template, spec);
           });
  };
  std::vector<std::string> names;
  for (const PodState* pod : pods) {
    const bool may_reload = !spec.touch_pods.empty() && pod->presented && uses_our_secret(*pod, spec);
    if (!pod->terminating && !may_reload && !is_restarted(*pod)) names.push_back(pod->name);
  }
  if (names.empty()) return std::nullopt;
  return Error(reason::proof_missing, "{} may need a CA that would be removed from the caBundles",
               join_some(names, 5))
      .with_remedy(
          "Name their workloads with --restart KIND/NAME, or delete them. If they reload {}, give "
          "--touch-pods and run this where they can be reached. If their Service has moved to another "
          "Secret, run `refresh --forget service/NAME`. In an emergency, --revoke --cut-off-pods removes "
          "the CA regardless",
          spec.store_name());
}

std::optional<Step> check_before_writing(const State& state, const Spec& spec, const Progress& progress,
                                         bool renews) {
  if (!spec.begins_revocation()) {
    // Each retry of a forced Job would add a CA.
    if (!spec.force || !spec.restarts() || spec.restart_if_needed) return {};
    if (auto step = read_pods(PodDetail::workloads, state, spec)) return step;
    for (const WorkloadState* workload : workloads_to_restart(state, spec)) {
      if (const auto error = why_not_restart(*workload, state, spec)) throw *error;
    }
    return {};
  }
  if (!progress.has_permissions) return CheckPermissions{};
  if (!spec.secret) return {};
  if (progress.search_failure) throw progress.search_failure->about("--revoke must look at every caBundle");
  if (const auto unreadable = unreadable_targets(state, spec); !unreadable.empty()) throw unreadable.front();
  const pki::Bundle leaving = renews ? state.stored.ca_bundle : older_cas(state, spec);
  for (const ClientConfigRef& ref : our_client_configs(state, spec)) {
    if (!ref.writable && pki::without(ref.config->bundle, leaving) != ref.config->bundle)
      throw out_of_reach(ref, spec);
  }
  if (!spec.cut_off_pods) return check_proof(state, spec, renews);
  reject_mistyped_secret(state, spec);
  return {};
}

void check_revoked(const State& state, const Spec& spec, const Progress& progress) {
  if (!spec.revoke) return;
  const auto& old = progress.first_certificate;
  const bool is_replaced =
      spec.begins_revocation() && old && old->leaf().fingerprint() != state.stored.current.fingerprint();
  if (needs_another_ca(state) || (is_replaced && old->trusted_until(state.stored.ca_bundle, state.now))) {
    throw Error(reason::ca_still_signs,
                "the old certificate still verifies, as the CA that signed it signs the new one too")
        .with_remedy("To revoke it, replace that CA and run this again{}",
                     state.stored.record.revocation_request.empty()
                         ? ""
                         : fmt::format(". To give up, remove the annotation {} from {}",
                                       annotations::revocation_requested, spec.store_name()));
  }
  for (const ClientConfigRef& ref : trusting_client_configs(state, spec)) {
    if (!is_replaced || !old->trusted_until(ref.config->bundle, state.now)) continue;
    throw Error(reason::proof_missing,
                "{} still trusts the old certificate, under a CA that {} has not recorded", describe(ref),
                spec.store_name())
        .with_remedy("If no other server needs that CA, run this again with --cut-off-pods");
  }
  if (!spec.begins_revocation()) return;
  check_unrecorded_are_gone(state, spec);
  if (!spec.we_issue() || !state.issuer.path.empty()) check_a_ca_has_gone(state, spec, progress);
}

}  // namespace webhook_init::rotation
