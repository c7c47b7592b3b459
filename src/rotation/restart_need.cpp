#include "rotation/restart_need.hpp"

#include <algorithm>

#include "pki/issue.hpp"
#include "rotation/renewal.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

using std::chrono::days;

/// Half the time that a renewal leaves, and enough for a daily run to fail twice.
std::chrono::seconds restart_margin(const State& state, const Spec& spec) {
  const pki::Chain& chain = *state.stored.current.chain;
  const Time end = end_of(chain, state);
  const auto left = end - renewal_time(chain, state, spec).value_or(chain.leaf().validity().start);
  return std::clamp<std::chrono::seconds>(left / 2, days(3), days(60));
}

bool is_current(const pki::Chain& chain, const State& state) {
  return chain.leaf().fingerprint() == state.stored.current.fingerprint();
}

/// The certificates of this Secret that the pod has presented, and not those of a proxy or another Secret.
std::vector<const pki::Chain*> presented_of_ours(const PodState& pod, const State& state, const Spec& spec) {
  std::vector<const pki::Chain*> chains;
  pki::Bundle cas = state.stored.ca_bundle;
  for (const ClientConfigRef& ref : our_client_configs(state, spec))
    cas = pki::merged(std::move(cas), ref.config->bundle);
  if (pod.presented &&
      (pod.presented->leaf().is_from_webhook_init() || pod.presented->trusted_until(cas, state.now)))
    chains.push_back(&*pod.presented);
  for (const pki::Chain& chain : pod.also_presented) {
    if (std::ranges::count(state.stored.record.certificates, short_fingerprint(chain.leaf()),
                           &RecordedCertificate::fingerprint) > 0)
      chains.push_back(&chain);
  }
  return chains;
}

std::optional<Time> end_of_presented(const PodState& pod, const State& state, const Spec& spec) {
  std::optional<Time> first;
  const ClientConfigRefs ours = our_client_configs(state, spec);
  for (const pki::Chain* chain : presented_of_ours(pod, state, spec)) {
    const bool fails = std::ranges::any_of(ours, [&](const ClientConfigRef& ref) {
      return is_behind(pod, {ref.config->host}, spec) &&
             (!chain->leaf().covers(ref.config->host) ||
              !chain->trusted_until(ref.config->bundle, state.now));
    });
    first = std::min(first.value_or(Time::max()), fails ? state.now : end_of(*chain, state));
  }
  return first;
}

bool started_before_issue(const PodState& pod, const State& state) {
  const pki::Certificate& leaf = state.stored.current.chain->leaf();
  const Time start = leaf.validity().start;
  return pod.started_at.value_or(pod.created_at) <
         (leaf.is_from_webhook_init() ? start + pki::backdating : start);
}

/// A lasting CA is renewed under its key. A peer that read ca.crt before that may have only the earlier one.
std::optional<Time> end_of_ca_read_once(const PodState& pod, const State& state, const Spec& spec) {
  if (!may_have_peers(state, spec) || !started_before_issue(pod, state)) return std::nullopt;
  std::optional<Time> first;
  for (const pki::Certificate& ca : pki::unexpired(state.stored.ca_bundle, state.now)) {
    const auto succeeds = [&](const pki::Certificate& other) {
      return other.key_id() == ca.key_id() && other.validity().end > ca.validity().end;
    };
    if (std::ranges::any_of(state.stored.ca_bundle, succeeds))
      first = std::min(first.value_or(Time::max()), ca.validity().end);
  }
  return first;
}

/// The first end among the certificates that the Secret held before the current one.
std::optional<Time> end_of_older(const State& state, const Spec& spec) {
  const SecretState& stored = state.stored;
  std::vector<Time> ends;
  for (const RecordedCertificate& each : stored.record.certificates) {
    if (!stored.current.fingerprint().starts_with(each.fingerprint) &&
        !stored.next.fingerprint().starts_with(each.fingerprint))
      ends.push_back(each.not_after);
  }
  if (ends.empty()) return std::nullopt;
  for (const pki::Certificate& ca : older_cas(state, spec)) ends.push_back(ca.validity().end);
  return std::ranges::min(ends);
}

std::optional<Time> end_of_certificate(const PodState& pod, const State& state, const Spec& spec) {
  if (const auto end = end_of_presented(pod, state, spec)) return end;
  // It had its certificate from a Secret that is gone, and with it the record.
  if (pod.started_at.value_or(pod.created_at) < state.stored.created_at) return std::nullopt;
  if (const auto end = end_of_older(state, spec)) return end;
  if (started_before_issue(pod, state)) return std::nullopt;
  return end_of(*state.stored.current.chain, state);
}

bool is_outdated(const PodState& pod, const State& state, const Spec& spec) {
  const auto chains = presented_of_ours(pod, state, spec);
  if (chains.empty()) return !has_current_certificate(pod, state, spec);
  return end_of_ca_read_once(pod, state, spec) ||
         std::ranges::any_of(chains, [&](const pki::Chain* chain) { return !is_current(*chain, state); });
}

/// Our webhooks whose rules and objectSelector match the workload's new pods.
ClientConfigRefs webhooks_for_pods(const WorkloadState& workload, const State& state, const Spec& spec) {
  ClientConfigRefs refs = workload.may_stop_all_pods ? our_client_configs(state, spec) : ClientConfigRefs();
  std::erase_if(refs, [&](const ClientConfigRef& ref) {
    const auto& selectors = ref.config->refuses_pods;
    return !selectors || selects(selectors->object_selector, {workload.pod_labels}) != true;
  });
  return refs;
}

bool is_sole_server(const WorkloadState& workload, const std::string& host, const State& state,
                    const Spec& spec) {
  if (state.pods->pods_unreadable || state.pods->services_unreadable) return true;
  bool any = false;
  for (const PodState& pod : state.pods->pods) {
    if (pod.terminating || !is_behind(pod, {host}, spec)) continue;
    if (pod.workload != workload.id) return false;
    any = true;
  }
  return any;
}

}  // namespace

PodRefs pods_of(const WorkloadState& workload, const State& state) {
  PodRefs pods;
  for (const PodState& pod : state.pods->pods) {
    if (pod.workload == workload.id) pods.push_back(&pod);
  }
  return pods;
}

std::optional<Time> served_until(const PodState& pod, const State& state, const Spec& spec) {
  const auto end = end_of_certificate(pod, state, spec);
  return end ? std::min(*end, end_of_ca_read_once(pod, state, spec).value_or(*end)) : end;
}

PodRefs outdated_pods(const WorkloadState& workload, const State& state, const Spec& spec) {
  PodRefs pods = pods_of(workload, state);
  std::erase_if(pods,
                [&](const PodState* pod) { return pod->terminating || !is_outdated(*pod, state, spec); });
  return pods;
}

PodRefs pods_to_replace(const WorkloadState& workload, const State& state, const Spec& spec) {
  PodRefs pods = outdated_pods(workload, state, spec);
  const Time soon = state.now + restart_margin(state, spec);
  std::erase_if(pods, [&](const PodState* pod) { return served_until(*pod, state, spec) > soon; });
  return pods;
}

std::string why_no_restart(const WorkloadState& workload, const State& state, const Spec& spec) {
  Time end = Time::max();
  for (const PodState* pod : spares_restarts(state, spec) ? outdated_pods(workload, state, spec) : PodRefs())
    end = std::min(end, served_until(*pod, state, spec).value_or(end));
  if (end == Time::max()) return "no restart, as its pods have the current certificate";
  return fmt::format(
      "no restart, as its pods' certificate is valid until {}. A run after {} restarts it unless they "
      "then present the current one",
      format_time(end), format_time(end - restart_margin(state, spec)));
}

bool may_yet_reload(const PodRefs& pods, const State& state, const Spec& spec, Time touched_at) {
  const bool is_touched = !spec.touch_pods.empty();
  // The kubelet takes up to 90 s to update a mounted Secret, and a server up to 10 s to notice.
  if (state.certificate_stored_at == Time::max() ||
      state.now >= state.certificate_stored_at + std::chrono::seconds(100) ||
      (is_touched && state.now >= touched_at + std::chrono::seconds(15)))
    return false;
  const auto can_wait = [&](const PodState* pod) {
    const auto end = end_of_presented(*pod, state, spec);
    if (!end || end_of_ca_read_once(*pod, state, spec)) return false;
    // Where calls fail already, the reload of a touched pod ends that sooner than a rollout could.
    return *end <= state.now ? is_touched : *end > state.now + std::chrono::minutes(15);
  };
  return std::ranges::all_of(pods, can_wait);
}

bool may_block_itself(const WorkloadState& workload, const State& state, const Spec& spec) {
  return !webhooks_for_pods(workload, state, spec).empty();
}

std::optional<Error> why_not_restart(const WorkloadState& workload, const State& state, const Spec& spec) {
  if (workload.unreadable) return workload.unreadable;
  if (workload.unrollable) return workload.unrollable;
  for (const ClientConfigRef& ref : webhooks_for_pods(workload, state, spec)) {
    if (selects(ref.config->refuses_pods->namespace_selector, {state.pods->namespace_labels}) != true ||
        !is_sole_server(workload, ref.config->host, state, spec))
      continue;
    return Error(reason::workload_unusable,
                 "{} is not restarted: a rollout stops its last pod first, and {} would then refuse every "
                 "new one",
                 describe(workload.id, spec.ns), describe(ref))
        .with_remedy(
            "Give it a second replica and a rolling update, or leave its pods out of that webhook's "
            "namespaceSelector or objectSelector");
  }
  return std::nullopt;
}

}  // namespace webhook_init::rotation
