#include "rotation/restart_need.hpp"

#include <algorithm>

#include "pki/issue.hpp"
#include "rotation/renewal.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

using std::chrono::days;

/// Half the time that a renewal leaves, so that a later run comes first, even with a daily or monthly
/// schedule.
std::chrono::seconds restart_margin(const State& state, const Spec& spec) {
  const pki::Chain& chain = *state.stored.current.chain;
  const Time end = end_of(chain, state);
  const auto left = end - renewal_time(chain, state, spec).value_or(chain.leaf().validity().start);
  return std::clamp<std::chrono::seconds>(left / 2, days(3), days(60));
}

/// Nothing for a certificate that is none of ours, such as a proxy's.
std::optional<Time> end_of_presented(const PodState& pod, const State& state, const Spec& spec) {
  if (!pod.presented) return std::nullopt;
  const ClientConfigRefs ours = our_client_configs(state, spec);
  pki::Bundle cas = state.stored.ca_bundle;
  for (const ClientConfigRef& ref : ours) cas = pki::merged(std::move(cas), ref.config->bundle);
  const auto end = pod.presented->trusted_until(cas, state.now);
  if (!end) return pod.presented->leaf().is_from_webhook_init() ? std::optional(state.now) : std::nullopt;
  const bool fails = std::ranges::any_of(ours, [&](const ClientConfigRef& ref) {
    return is_behind(pod, {ref.config->host}, spec) &&
           (!pod.presented->leaf().covers(ref.config->host) ||
            !pod.presented->trusted_until(ref.config->bundle, state.now));
  });
  return fails ? state.now : end;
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

bool is_outdated(const PodState& pod, const State& state, const Spec& spec) {
  if (!end_of_presented(pod, state, spec)) return !has_current_certificate(pod, state, spec);
  return pod.presented->leaf().fingerprint() != state.stored.current.fingerprint();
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
  if (const auto end = end_of_presented(pod, state, spec)) return end;
  const Time started_at = pod.started_at.value_or(pod.created_at);
  // It had its certificate from a Secret that is gone, and with it the record.
  if (started_at < state.stored.created_at) return std::nullopt;
  if (const auto end = end_of_older(state, spec)) return end;
  const pki::Chain& chain = *state.stored.current.chain;
  const Time start = chain.leaf().validity().start;
  const Time issued_at = chain.leaf().is_from_webhook_init() ? start + pki::backdating : start;
  return started_at >= issued_at ? std::optional(end_of(chain, state)) : std::nullopt;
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

bool may_yet_reload(const PodRefs& pods, const State& state, const Spec& spec) {
  // The kubelet takes up to 90 s to update a mounted Secret, and a server up to 10 s to notice.
  const std::chrono::seconds delivery(spec.touch_pods.empty() ? 100 : 15);
  const Time too_soon = state.now + std::chrono::minutes(15);
  return state.certificate_stored_at != Time::max() && state.now < state.certificate_stored_at + delivery &&
         std::ranges::all_of(
             pods, [&](const PodState* pod) { return end_of_presented(*pod, state, spec) > too_soon; });
}

bool may_block_itself(const WorkloadState& workload, const State& state, const Spec& spec) {
  return !webhooks_for_pods(workload, state, spec).empty();
}

std::optional<Error> why_not_restart(const WorkloadState& workload, const State& state, const Spec& spec) {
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
