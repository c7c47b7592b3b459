#include "rotation/pod_evidence.hpp"

#include <algorithm>

#include "pki/issue.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

/// Empty unless `host` is a Service among the pods that we read.
std::string service_name(const std::string& host, const Spec& spec) {
  const auto service = service_of(host);
  return service && service->ns == spec.ns ? service->name : "";
}

/// The pods of a first install are older than the Secret, since one of them made it.
bool has_only_certificate_ever(const PodState& pod, const State& state, const Spec& spec) {
  const pki::Certificate& leaf = state.stored.current.chain->leaf();
  return state.stored.record.first_certificate == short_fingerprint(leaf) && older_cas(state, spec).empty() &&
         unrecorded_cas(our_client_configs(state, spec), state, spec).empty() &&
         pod.started_at.value_or(Time::max()) >= leaf.validity().start + pki::backdating;
}

/// Whether it takes its certificate from another Secret of webhook-init's, whose CA these caBundles hold.
bool has_secret_of_its_own(const PodState& pod, const ClientConfigRefs& refs) {
  return std::ranges::any_of(refs, [&](const ClientConfigRef& ref) {
    return std::ranges::any_of(ref.config->bundle,
                               [&](const auto& ca) { return pod.secrets.contains(ca.secret()); });
  });
}

}  // namespace

bool may_have_peers(const State& state, const Spec& spec) {
  return std::holds_alternative<CaIssuer>(spec.issuer) || state.stored.record.profile.is_ca ||
         spec.restart.size() > 1;
}

bool spares_restarts(const State& state, const Spec& spec) {
  return spec.restart_if_needed && (!may_have_peers(state, spec) || older_cas(state, spec).empty());
}

Time proof_time(const State& state, const Spec& spec) {
  if (state.certificate_stored_at == Time::max()) return Time::max();
  return state.certificate_stored_at + std::chrono::ceil<std::chrono::seconds>(spec.settle);
}

bool has_proof(const PodState& pod, const State& state, const Spec& spec) {
  if (pod.presented && pod.presented->leaf().fingerprint() == state.stored.current.fingerprint()) return true;
  // A workload's pod may answer through a proxy with a certificate of its own, and no restart would end that.
  if (pod.presented && (!pod.workload || pod.presented->trusted_until(state.stored.ca_bundle, state.now)))
    return false;
  return uses_our_secret(pod, spec) && pod.created_at > proof_time(state, spec);
}

bool has_current_certificate(const PodState& pod, const State& state, const Spec& spec) {
  if (pod.stamp.fingerprint == state.stored.current.fingerprint()) return true;
  return uses_our_secret(pod, spec) &&
         (pod.created_at > state.certificate_stored_at || has_only_certificate_ever(pod, state, spec));
}

bool has_known_pods(const std::string& host, const State& state, const Spec& spec) {
  return state.pods->selecting_services.contains(service_name(host, spec));
}

bool is_behind(const PodState& pod, const pki::Names& hosts, const Spec& spec) {
  return std::ranges::any_of(
      hosts, [&](const auto& host) { return pod.services.contains(service_name(host, spec)); });
}

PodRefs dependent_pods(const pki::Bundle& cas, const State& state, const Spec& spec, bool before_renewal) {
  const ClientConfigRefs ours = our_client_configs(state, spec);
  const pki::Names hosts = hosts_of(ours);
  const bool all_name_us = std::ranges::all_of(cas, [&](const auto& ca) { return is_our_ca(ca, spec); });
  const auto depends = [&](const PodState& pod) {
    if (!before_renewal && has_proof(pod, state, spec)) return false;
    if (uses_our_secret(pod, spec)) return true;
    if (cas.empty() || !is_behind(pod, hosts, spec)) return false;
    if (pod.presented) return pod.presented->trusted_until(cas, state.now).has_value();
    return !all_name_us || !has_secret_of_its_own(pod, ours);
  };
  PodRefs found;
  for (const PodState& pod : state.pods->pods) {
    if (depends(pod)) found.push_back(&pod);
  }
  return found;
}

PodRefs other_users(const pki::Certificate& ca, const std::string& host, const State& state,
                    const Spec& spec) {
  PodRefs found;
  for (const PodState& pod : state.pods->pods) {
    if (uses_our_secret(pod, spec) || !is_behind(pod, {host}, spec)) continue;
    if (pod.presented ? pod.presented->trusted_until({ca}, state.now).has_value()
                      : ca.secret().empty() || pod.secrets.contains(ca.secret()))
      found.push_back(&pod);
  }
  return found;
}

bool is_served_by_us_alone(const ClientConfigRef& ref, const pki::Certificate& ca, const State& state,
                           const Spec& spec) {
  const std::string& host = ref.config->host;
  // A pod with both Secrets may be serving either.
  const auto may_use_ca = [&](const PodState& pod) {
    return pod.secrets.contains(ca.secret()) && !pod.presented;
  };
  const std::vector<PodState>& pods = state.pods->pods;
  if (!has_known_pods(host, state, spec)) {
    // Only the flags can then say that the workload is this server.
    const bool is_named = ref.requested || (spec.scope == Scope::secret && !spec.restart_is_recorded);
    return is_named && std::ranges::none_of(pods, may_use_ca);
  }
  bool any = false;
  for (const PodState& pod : pods) {
    if (!is_behind(pod, {host}, spec)) continue;
    if (!has_proof(pod, state, spec) || may_use_ca(pod)) return false;
    any = true;
  }
  return any;
}

ProbePods pods_to_probe(const State& state, const Spec& spec) {
  std::set<std::pair<std::string, int>> ports;
  for (const ClientConfigRef& ref : our_client_configs(state, spec))
    ports.emplace(service_name(ref.config->host, spec), ref.config->port);
  // Pods behind a Service that is no longer ours can show that they do without a CA that we revoked.
  for (const ClientConfigRef& ref : trusting_client_configs(state, spec)) {
    if (!revoked_in(ref, state).empty())
      ports.emplace(service_name(ref.config->host, spec), ref.config->port);
  }
  const bool spares = spares_restarts(state, spec);
  const pki::Names names = served_names(state, spec);
  ProbePods step;
  for (const PodState& pod : state.pods->pods) {
    // With --touch-pods, an answer also shows that a proof can come after the renewal.
    const bool is_asked = pod.workload ? spares : !has_proof(pod, state, spec) || !spec.touch_pods.empty();
    if (pod.terminating || !is_asked) continue;
    for (const auto& [service, addresses] : pod.services) {
      const bool is_named = std::ranges::any_of(
          names, [&, wanted = &service](const auto& name) { return service_name(name, spec) == *wanted; });
      for (const auto& [port, address] : addresses) {
        const bool is_first =
            ports.contains({service, port}) && step.addresses.emplace(pod.name, address).second;
        if (!is_first && is_named && pod.workload) step.other_addresses.emplace(pod.name, address);
      }
    }
  }
  return step;
}

}  // namespace webhook_init::rotation
