#include "rotation/removal.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "rotation/ownership.hpp"
#include "rotation/recording.hpp"
#include "rotation/requests.hpp"
#include "rotation/restart.hpp"
#include "rotation/revocation.hpp"
#include "rotation/revocation_checks.hpp"

namespace webhook_init::rotation {
namespace {

class Removal {
 public:
  Removal(const State& state, const Spec& spec, const Progress& progress)
      : state_(state),
        spec_(spec),
        progress_(progress),
        ours_(our_client_configs(state, spec)),
        trusting_(trusting_client_configs(state, spec)),
        writes_secret_(spec.we_issue() && !why_unwritable(state, spec)),
        revoked_in_store_(revoked_in_store(state, spec)),
        recorded_(recorded_cas_to_go()),
        lost_(spec.restarts() || !spec.touch_pods.empty() ? pki::without(lost_cas(state, spec), recorded_)
                                                          : pki::Bundle()) {}

  std::optional<Step> next() {
    if (spec_.cut_off_pods) {
      if (auto step = remove_proven()) return step;
      return restart_step(state_, spec_, progress_, false);
    }
    const bool needs_proof = !recorded_.empty() || (spec_.restarts() && !unrecorded_to_go(ours_).empty());
    if (needs_proof || !lost_.empty() || may_have_other_users()) {
      if (auto step = read_pods(PodDetail::services, state_, spec_)) return step;
    }
    if (!lost_.empty() && !can_prove_lost()) lost_.clear();
    const bool for_proof = needs_proof || !lost_.empty();
    if (auto step = restart_step(state_, spec_, progress_, for_proof)) return step;
    if (for_proof) {
      const PodRefs dependent = dependent_pods(pki::merged(recorded_, lost_), state_, spec_);
      if (!dependent.empty() || why_no_proof({}, state_, spec_)) {
        if (auto step = remove_from_bundles({})) return step;
        return await(dependent);
      }
    }
    return remove_proven();
  }

 private:
  /// Those that need proof from the pods, and that must go for this run to succeed.
  pki::Bundle recorded_cas_to_go() const {
    pki::Bundle cas = spec_.revoke ? older_cas(state_, spec_) : pki::Bundle();
    std::erase_if(cas, [&](const pki::Certificate& ca) { return !is_to_be_revoked(ca, state_, spec_); });
    for (const pki::Certificate& ca : revoked_in_store_) {
      const auto holds = [&](const ClientConfigRef& ref) {
        return pki::contains(revoked_in(ref, state_), ca);
      };
      if (!is_needed(ca, state_) && (writes_secret_ || std::ranges::any_of(trusting_, holds)))
        cas = pki::merged(std::move(cas), {ca});
    }
    return cas;
  }

  pki::Bundle unrecorded_to_go(const ClientConfigRefs& refs) const {
    pki::Bundle cas = spec_.revoke ? unrecorded_cas(refs, state_, spec_) : pki::Bundle();
    std::erase_if(cas, [&](const pki::Certificate& ca) { return !is_to_be_revoked(ca, state_, spec_); });
    return cas;
  }

  bool has_workload() const {
    return std::ranges::any_of(workloads_to_restart(state_, spec_), [&](const WorkloadState* workload) {
      return uses_our_secret(workload->pod_template, spec_);
    });
  }

  /// Nobody asked for these to go, so they stay unless this run can get proof with no help, no wait for a
  /// reload, and no restart that --workload would spare.
  bool can_prove_lost() const {
    const PodRefs dependent = dependent_pods(lost_, state_, spec_);
    const auto is_user = [&](const PodState& pod) { return uses_our_secret(pod, spec_); };
    const bool may_try = spec_.restarts() && !spares_restarts(state_, spec_)
                             ? has_workload()
                             : dependent.empty() && std::ranges::any_of(state_.pods->pods, is_user);
    return may_try && !why_no_proof(dependent, state_, spec_);
  }

  /// A revoked CA that the Secret does not hold for us had its proof when it was listed.
  bool must_stay(const pki::Certificate& ca, const ClientConfigRef& ref, const pki::Bundle& proven) const {
    const bool is_ours = std::ranges::count(ours_, ref.config, &ClientConfigRef::config) > 0;
    return (is_ours && is_needed(ca, state_)) ||
           (pki::contains(revoked_in_store_, ca) && !pki::contains(proven, ca));
  }

  /// Another Secret's pod may have started between our proof and our entry in the list, and not have seen it.
  bool may_have_other_users() const {
    return std::ranges::any_of(trusting_, [&](const ClientConfigRef& ref) {
      return std::ranges::any_of(revoked_in(ref, state_),
                                 [&](const auto& ca) { return !is_our_ca(ca, spec_); });
    });
  }

  PodRefs other_users_of(const pki::Certificate& ca, const ClientConfigRef& ref) const {
    if (spec_.cut_off_pods || is_our_ca(ca, spec_) || !state_.pods) return {};
    return other_users(ca, ref.config->host, state_, spec_);
  }

  Step await(const PodRefs& pods) const {
    if (const auto error = why_no_proof(pods, state_, spec_))
      throw error->about("a revoked CA cannot be removed yet");
    return AwaitPods{
        fmt::format("{} to end or to present the current certificate; the old trust stays until then",
                    pods.front()->name)};
  }

  std::optional<Step> remove_proven() const {
    if (auto step = add_to_list()) return step;
    if (auto step = drop_from_secret()) return step;
    if (auto step = remove_from_bundles(pki::merged(recorded_, lost_))) return step;
    for (const ClientConfigRef& ref : trusting_) {
      for (const pki::Certificate& ca : revoked_in(ref, state_)) {
        if (!ref.writable) throw out_of_reach(ref, spec_);
        if (const PodRefs users = other_users_of(ca, ref); !users.empty()) return await(users);
        throw revoked_issuer(ca, spec_);
      }
    }
    return {};
  }

  bool may_lose_unrecorded(const ClientConfigRef& ref, const pki::Certificate& ca) const {
    if (!ref.writable) return false;
    if (spec_.cut_off_pods) return ref.requested || !spec_.we_issue();
    return spec_.restarts() && has_workload() && is_served_by_us_alone(ref, ca, state_, spec_);
  }

  /// All that may ever have held our CAs. Only a record that goes back to the first install can tell.
  std::optional<std::vector<std::string>> known_targets() const {
    const Record& record = state_.stored.record;
    if (!spec_.we_issue() || record.first_certificate.empty()) return std::nullopt;
    TargetIds ids = record.targets;
    ids.insert(record.forgotten_targets.begin(), record.forgotten_targets.end());
    for (const ClientConfigRef& ref : trusting_) ids.insert(ref.target->id);
    std::vector<std::string> names;
    std::ranges::transform(ids, std::back_inserter(names), stored_name);
    return names;
  }

  std::optional<Step> add_to_list() const {
    if (!spec_.revoke) return {};
    ListRevoked step;
    const auto list = [&](const pki::Certificate& ca, const pki::Names& hosts) {
      step.entries.push_back({ca.key_id(), hosts, ca.subject(), spec_.secret_id(), state_.now});
      step.cas.push_back(ca);
    };
    const pki::Names served = served_names(state_, spec_);
    for (const pki::Certificate& ca : recorded_) {
      const auto is_listed = [&](const std::string& host) { return state_.revocations.lists(ca, host); };
      // There is no Service for which a CA of our own is still right.
      const bool everywhere = is_our_ca(ca, spec_) || served.empty() || state_.stored.record.profile.is_ca;
      if (everywhere ? !is_listed("") : !std::ranges::all_of(served, is_listed))
        list(ca, everywhere ? pki::Names() : served);
    }
    for (const pki::Certificate& ca : unrecorded_to_go(ours_)) {
      ClientConfigRefs losing = ours_;
      std::erase_if(losing, [&](const ClientConfigRef& ref) {
        return !pki::contains(ref.config->bundle, ca) || state_.revocations.lists(ca, ref.config->host) ||
               !may_lose_unrecorded(ref, ca);
      });
      if (!losing.empty()) list(ca, hosts_of(losing));
    }
    if (step.entries.empty()) return {};
    const auto targets = known_targets();
    if (targets && targets->size() * step.entries.size() <= limits::revocation_targets) {
      for (RevokedCa& entry : step.entries) entry.targets = targets;
    }
    if (progress_.search_failure)
      throw progress_.search_failure->about("a revocation must look at every caBundle");
    if (state_.revocations.readable) return step;
    throw Error(reason::permission_denied, "this account may not read ConfigMap {}/{}, so nothing is revoked",
                spec_.secret->id.ns, revocations_name)
        .with_remedy("Grant what `webhook-init rbac` prints for this command");
  }

  std::optional<Step> drop_from_secret() const {
    const pki::Bundle kept = pki::without(state_.stored.ca_bundle, pki::merged(recorded_, lost_));
    if (!writes_secret_ || kept == state_.stored.ca_bundle) return {};
    Save save = updated_secret(state_, spec_);
    save.summary.push_back(fmt::format("dropped {}, {}",
                                       counted(state_.stored.ca_bundle.size() - kept.size(), "older CA"),
                                       spec_.cut_off_pods ? "as --cut-off-pods asks" : "which no pod needs"));
    save.stored.ca_bundle = pki::unexpired(kept, state_.now);
    return save;
  }

  std::optional<Step> remove_from_bundles(const pki::Bundle& proven) const {
    Removals removals;
    InjectCaBundle step;
    ClientConfigRefs refs;
    for (const ClientConfigRef& ref : trusting_) {
      pki::Bundle cas = revoked_in(ref, state_);
      std::erase_if(cas, [&](const pki::Certificate& ca) {
        return must_stay(ca, ref, proven) || !other_users_of(ca, ref).empty();
      });
      if (ref.writable) step.revoked = pki::merged(std::move(step.revoked), cas);
      for (const pki::Certificate& ca : pki::without(lost_, state_.stored.ca_bundle)) {
        if (pki::contains(proven, ca) && pki::contains(ref.config->bundle, ca)) cas.push_back(ca);
      }
      if (!cas.empty()) refs.push_back(ref);
      removals[ref.config] = std::move(cas);
    }
    step.changes = changes(refs, state_, spec_, removals);
    if (step.changes.empty()) return {};
    return step;
  }

  const State& state_;
  const Spec& spec_;
  const Progress& progress_;
  ClientConfigRefs ours_;
  ClientConfigRefs trusting_;
  bool writes_secret_;
  pki::Bundle revoked_in_store_;
  pki::Bundle recorded_;
  pki::Bundle lost_;
};

}  // namespace

std::optional<Step> restart_and_remove(const State& state, const Spec& spec, const Progress& progress) {
  return Removal(state, spec, progress).next();
}

}  // namespace webhook_init::rotation
