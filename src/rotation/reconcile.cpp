#include "rotation/reconcile.hpp"

#include <algorithm>
#include <set>

#include "base/duration.hpp"
#include "base/log.hpp"
#include "rotation/migration.hpp"
#include "rotation/ownership.hpp"
#include "rotation/preflight.hpp"
#include "rotation/recording.hpp"
#include "rotation/requests.hpp"
#include "rotation/restart_need.hpp"
#include "rotation/step.hpp"

namespace webhook_init::rotation {
namespace {

/// How long a starting pod waits for work that it can do without.
constexpr Duration longest_optional_wait = std::chrono::seconds(10);
/// Reading or writing many targets takes long without being stuck.
constexpr Duration extra_wait_per_target = std::chrono::milliseconds(100);

/// How long what we know of the other targets may stand while we read only some.
Duration longest_staleness(const State& state) {
  return std::min<Duration>(std::ssize(state.targets) * std::chrono::milliseconds(100),
                            std::chrono::seconds(10));
}

/// After the targets: in that order, nobody writes a target from a Secret or a list that is older than it.
void read_store(Ports& ports, const Spec& spec, State& state) {
  state.stored = ports.store.read();
  if (ports.revocations != nullptr) state.revocations = ports.revocations->read();
  state.now = ports.now();
  state.pods.reset();
  state.stored.record = record_of(state, spec);
  state.certificate_stored_at = state.stored.changed_at;
}

State observe(Ports& ports, const Spec& spec, const TargetIds& known_targets) {
  State state{.targets = ports.targets.read(known_targets)};
  read_store(ports, spec, state);
  return state;
}

std::vector<std::string> versions(const State& state) {
  std::vector<std::string> all{state.stored.resource_version};
  for (const Target& target : state.targets) all.push_back(target.resource_version);
  return all;
}

void probe(Pods& pods, const ProbePods& step, PodsState& state) {
  for (PodState& pod : state.pods) {
    if (const auto found = step.addresses.find(pod.name); found != step.addresses.end())
      pod.presented = pods.probe(found->second);
    for (auto [other, end] = step.other_addresses.equal_range(pod.name); other != end; ++other) {
      if (auto chain = pods.probe(other->second)) pod.also_presented.push_back(std::move(*chain));
    }
  }
  state.probed = true;
}

/// With --secret alone, the targets that call us and that the recorded selector finds.
TargetIds selected_by_record(Ports& ports, const State& state, const Spec& spec) {
  const std::string& selector = state.stored.record.selector;
  if (spec.scope != Scope::secret || selector.empty() || !spec.targets.selector.empty() ||
      spec.forget.selector)
    return {};
  try {
    return discovered(ports.targets.list(selector), state, spec, SearchScope::callers);
  } catch (const TimedOut&) {
    throw;
  } catch (const Error& error) {
    log::warning(error.finding().about("the recorded --selector finds no new target"));
    return {};
  }
}

class Run {
 public:
  Run(Ports& ports, const Spec& spec, Deadline& deadline)
      : ports_(ports),
        spec_(spec),
        deadline_(deadline),
        wait_(deadline),
        optional_wait_(std::min(longest_optional_wait, deadline.remaining() / 2)) {}

  Outcome to_the_end() {
    state_ = observe(ports_, spec_, known_targets_);
    known_targets_ = selected_by_record(ports_, state_, spec_);
    if (!known_targets_.empty()) state_ = observe(ports_, spec_, known_targets_);
    read_all_at_ = deadline_.clock().elapsed();
    follow_stored_requests();
    report_subject();
    progress_ = begin(state_);
    for (const Finding& warning : nothing_to_forget(state_, spec_)) log::warning(warning);
    converge();
    if (!is_first_install_ && !spec_.dry_run) linger();
    if (progress_.fresh_trust) sleep(std::min(spec_.settle, deadline_.remaining()));
    const auto& first = progress_.first_certificate;
    const bool replaced = first && first->leaf().fingerprint() != state_.stored.current.fingerprint();
    return {std::move(state_), spec_, replaced ? first : std::nullopt, progress_.revoked};
  }

 private:
  void converge() {
    done_ = false;
    while (const auto timeout = finish_or_fall_back())
      pause(fmt::format("a new attempt (the last {})", *timeout));
  }

  /// A deploy applies its objects one by one, so it may empty a caBundle just after its Job has looked.
  void linger() {
    constexpr Duration interval = std::chrono::seconds(1);
    for (Duration quiet{}; done_ && quiet < spec_.linger && deadline_.remaining() > longest_optional_wait;) {
      const std::vector<std::string> before = versions(state_);
      sleep(interval);
      try {
        read_all();
      } catch (const Error& error) {
        // What was read before still holds the promise of exit 0.
        return log::debug("no longer watching the targets: {}", error.what());
      }
      quiet += interval;
      if (versions(state_) == before) continue;
      quiet = {};
      converge();
    }
  }

  void follow_stored_requests() {
    const Spec asked = std::exchange(spec_, with_stored_requests(spec_, state_.stored));
    if (asked.force && !spec_.force)
      log::info("{}: --force has already happened for --request-id {}", spec_.store_name(), spec_.request_id);
    if (!asked.revoke && spec_.revoke)
      log::info(reason::revocation_unfinished, "{}: finishing the revocation that an earlier run began",
                spec_.store_name());
  }

  void report_subject() {
    const bool ours = !is_first_install_ && spec_.storage() == Storage::secret &&
                      state_.stored.provenance.written_by_us() &&
                      secret_ownership(state_, spec_).ownership == Ownership::ours;
    if (ports_.events != nullptr) ports_.events->set_subject(ours ? state_.stored.uid : "");
  }

  void record(EventType type, Finding finding) {
    if (ports_.events != nullptr) ports_.events->record(type, std::move(finding));
  }

  /// Returns the timeout that cut the work short, if the certificate has since become unfit to fall back to.
  std::optional<std::string> finish_or_fall_back() {
    try {
      if (!std::exchange(has_read_issuer_, true)) read_issuer_at_first();
      while (!done_) {
        std::visit([this](auto step) { take(std::move(step)); }, next_step(state_, spec_, progress_));
      }
    } catch (const TimedOut& error) {
      if (fall_back_to_stored(error)) return std::nullopt;
      if (deadline_.remaining() == Duration::zero()) throw;
      return error.what();
    } catch (const Error& error) {
      if (!fall_back_to_stored(error)) throw;
    }
    return std::nullopt;
  }

  bool fall_back_to_stored(const Error& cause) {
    if (!may_fall_back()) return false;
    record(EventType::warning, {reason::work_unfinished, cause.what()});
    log::warning(reason::work_unfinished,
                 "using the stored certificate, which is valid and trusted, although work is unfinished: {}",
                 cause.what());
    return true;
  }

  bool may_fall_back() {
    state_.now = ports_.now();
    return !spec_.is_refresh() && !is_delivering_ && can_fall_back(state_, spec_);
  }

  /// Keeps a server that stalls, or fails every read, from holding up a pod that could start.
  ScopedTimeout limit_optional_work() {
    const Duration allowed = optional_wait_ + std::ssize(state_.targets) * extra_wait_per_target;
    return {deadline_, may_fall_back() ? allowed : Duration::max()};
  }

  /// An issuer's error is kept as a value, since it must not stop a repair.
  IssuerStatus read_issuer() {
    try {
      return ports_.issuer.read(ports_.now());
    } catch (const TimedOut&) {
      throw;
    } catch (const Error& error) {
      return {.error = error};
    }
  }

  void read_issuer_at_first() {
    // Stands if the reading times out.
    state_.issuer.awaited = "the issuer";
    const ScopedTimeout limit = limit_optional_work();
    state_.issuer = read_issuer();
    report_warnings();
  }

  void sleep(Duration length) {
    if (!spec_.dry_run) deadline_.clock().sleep(length);
  }

  /// What this run has learnt of the Secret holds for as long as nobody else writes it.
  void accept(State next) {
    if (next.stored.resource_version == state_.stored.resource_version) {
      next.certificate_stored_at = state_.certificate_stored_at;
    } else {
      progress_.searched = SearchScope::none;
      progress_.restarts.clear();
    }
    state_ = std::move(next);
    report_subject();
    report_warnings();
  }

  void read_store_into(State& next) {
    try {
      read_store(ports_, spec_, next);
    } catch (const Error&) {
      // Whether the stored certificate will do is judged by the latest reading of the targets.
      state_.targets = std::move(next.targets);
      throw;
    }
  }

  void read_all() {
    const ScopedTimeout limit = limit_optional_work();
    // The issuer first: what a controller calls ready is then already in the Secret.
    IssuerStatus issuer = read_issuer();
    State next{.targets = ports_.targets.read(known_targets_)};
    read_store_into(next);
    read_all_at_ = deadline_.clock().elapsed();
    next.issuer = std::move(issuer);
    accept(std::move(next));
  }

  /// Reads these targets and then the store. What we know of the others is then no older than a slow read
  /// would leave it, which the protocol allows for. False if everything must be read.
  bool try_to_read_only(const TargetIds& ids) {
    const ScopedTimeout limit = limit_optional_work();
    State next = state_;
    std::vector<Target*> targets;
    for (Target& target : next.targets) {
      if (ids.contains(target.id)) targets.push_back(&target);
    }
    ports_.targets.read_again(targets);
    read_store_into(next);
    if (next.stored.resource_version != state_.stored.resource_version) return false;
    accept(std::move(next));
    return true;
  }

  void warn_once(const Finding& warning) {
    if (warned_.insert(warning.message).second) log::warning(warning);
  }

  void report_warnings() {
    for (const Finding& warning : warnings(state_, spec_)) warn_once(warning);
    for (const ClientConfigRef& ref : our_client_configs(state_, spec_)) {
      for (const Finding& warning : ref.config->warnings) {
        if (warned_.insert(warning.message).second) log::warning(warning.about(describe(ref)));
      }
    }
  }

  void pause(const std::string& awaited, Duration at_least = {}, const TargetIds& targets = {}) {
    if (wait_.length() + at_least >= optional_wait_ && may_fall_back())
      throw Error(reason::timed_out, "still waiting for {}", awaited);
    wait_.pause(awaited, at_least);
    const bool is_recent = deadline_.clock().elapsed() - read_all_at_ < longest_staleness(state_);
    const bool needs_all =
        spec_.revoke || state_.stored.record.revoking || spec_.storage() == Storage::cert_manager;
    if (targets.empty() || !is_recent || needs_all || !try_to_read_only(targets)) read_all();
  }

  void report_rollouts() {
    if (!state_.pods) return;
    for (const WorkloadState& workload : state_.pods->workloads) {
      const std::string name = describe(workload.id, spec_.ns);
      if (!warned_.insert(name).second) continue;
      if (spec_.restart_is_recorded && !workload.pod_template.secrets.contains(spec_.secret_id())) {
        log::warning(reason::pods_outdated,
                     "{} is recorded but not restarted, as {}. `refresh --forget {}/{}` drops it", name,
                     workload.unreadable ? "it is gone or may not be read" : "it no longer uses the Secret",
                     lower(workload.id.kind), workload.id.name);
      } else {
        log::info(
            "{}: {}", name,
            progress_.rolling.contains(workload.id) ? "rolled out" : why_no_restart(workload, state_, spec_));
      }
    }
  }

  void recover(const WriteError& write_error, const TargetIds& unwritten = {}) {
    if (write_error.kind != WriteError::Kind::transient) throw write_error.error();
    pause(write_error.message, write_error.retry_after, unwritten);
  }

  // A target stays in `known_targets_` for the whole run, even if a restored Secret does not record it.
  void take(ReadMore step) {
    known_targets_.merge(step.ids);
    read_all();
  }

  void take(const Search& step) {
    TargetIds found;
    progress_.searched = step.scope;
    progress_.search_failure.reset();
    try {
      found = discovered(ports_.targets.list(""), state_, spec_, step.scope);
    } catch (const TimedOut&) {
      throw;
    } catch (const Error& error) {
      log::debug("only the named and the recorded targets are known: {}", error.what());
      progress_.search_failure = error;
      if (may_miss_revoked_ca(state_, spec_))
        warn_once(error.finding().about("a revoked CA may be back in a target that this run does not know"));
    }
    if (!found.empty()) take(ReadMore{std::move(found)});
  }

  void take(CheckPermissions /*step*/) {
    ports_.check_permissions(state_, spec_);
    progress_.has_permissions = true;
  }

  void take(EndChecks /*step*/) { progress_.checked = true; }

  void take(Prepare /*step*/) {
    if (const auto write_error = ports_.prepare(state_)) return recover(*write_error);
    progress_.prepared = true;
  }

  void take(RequestCertificate /*step*/) {
    const ScopedTimeout limit = limit_optional_work();
    if (const auto write_error = ports_.issuer.request()) return recover(*write_error);
    state_.issuer.needs_request = false;
  }

  void take(const Issue& step) {
    if (deadline_.remaining() == Duration::zero())
      wait_.pause("a certificate that stays valid: " + step.cause.message);
    is_first_install_ = step.at_once;
    take(with_issued(state_, spec_, step, ports_.issuer.issue(step.request)));
  }

  void take(Save step) {
    const ScopedTimeout limit = limit_optional_work();
    if (const auto write_error = ports_.store.write(step.stored)) {
      if (!step.is_early) return recover(*write_error);
      ++progress_.early_saves;
      return read_all();
    }
    for (const std::string& line : step.summary)
      log::info(std::exchange(step.reason, {}), "{}: {}", spec_.store_name(), line);
    if (step.stored.current.fingerprint() != state_.stored.current.fingerprint()) {
      state_.certificate_stored_at = step.stored.changed_at;
      progress_.restarts.clear();
      state_.pods.reset();
    }
    state_.stored = std::move(step.stored);
    if (step.event) record(EventType::normal, *step.event);
    report_subject();
  }

  void take(const InjectCaBundle& step) {
    const ScopedTimeout limit = limit_optional_work();
    progress_.revoked = pki::merged(std::move(progress_.revoked), step.revoked);
    progress_.fresh_trust = progress_.fresh_trust || step.gives_fresh_trust;
    TargetIds unwritten;
    for (const Change& change : step.changes) unwritten.insert(state_.targets[change.target].id);
    for (const TargetId& id : unwritten) progress_.settled.erase(id);
    auto write_error = ports_.targets.write(
        state_.targets, step.changes, [&](const Change& change, std::string resource_version) {
          Target& target = state_.targets[change.target];
          unwritten.erase(target.id);
          log::info(change.reason, "{}: {}", describe(target.id), change.summary);
          if (is_repair(change, state_))
            record(EventType::warning,
                   {change.reason, fmt::format("repaired {}: {}", describe(target.id), change.summary)});
          apply(change, std::move(resource_version), target);
        });
    if (!write_error) return;
    if (write_error->kind == WriteError::Kind::too_large) {
      if (spec_.revoke && !std::exchange(progress_.no_room, true)) return read_all();
      write_error->message +=
          ". Each caBundle holds every unexpired CA: `refresh --force --revoke --restart KIND/NAME` removes "
          "the older ones";
    }
    recover(*write_error, unwritten);
  }

  void take(const WaitForPropagation& step) {
    if (spec_.settle >= deadline_.remaining()) {
      throw Error(reason::timed_out,
                  "--timeout leaves no time to wait --settle {} for the API servers to see the new bundle",
                  format_duration(spec_.settle));
    }
    log::info("waiting {} (--settle) for the API servers to see the new bundle",
              format_duration(spec_.settle));
    sleep(spec_.settle);
    if (step.subjects.empty()) {
      progress_.settled_current = state_.stored.current.fingerprint();
    } else {
      progress_.settled = step.subjects;
      ++progress_.waits;
      // Another run may meanwhile have made one more target depend on the current certificate.
      progress_.searched = SearchScope::none;
    }
    progress_.fresh_trust = false;
    if (!spec_.dry_run) read_all();
  }

  void take(Deliver /*step*/) {
    is_delivering_ = true;
    ports_.deliver(state_);
    is_delivering_ = false;
    progress_.delivered = state_.stored.current.fingerprint();
    progress_.delivered_at = ports_.now();
  }

  void take(const ReadPods& step) {
    state_.pods = ports_.pods->read(step.detail);
    // A pod's age is proof only against the Secret as it was when the pods were listed.
    if (step.detail == PodDetail::services && !spec_.dry_run &&
        ports_.store.read().resource_version != state_.stored.resource_version)
      return read_all();
    state_.now = std::max(state_.now, ports_.now());
  }

  void take(const ProbePods& step) { probe(*ports_.pods, step, *state_.pods); }

  void take(const Sleep& step) {
    if (step.length >= deadline_.remaining())
      throw Error(reason::timed_out,
                  "--timeout leaves no time to wait until new pods are certain to get the new certificate");
    sleep(step.length);
    state_.now =
        spec_.dry_run ? state_.now + std::chrono::ceil<std::chrono::seconds>(step.length) : ports_.now();
    // Pods that have reloaded meanwhile need no restart.
    if (!spec_.dry_run && spares_restarts(state_, spec_)) state_.pods.reset();
  }

  void take(const Restart& step) {
    if (const auto write_error = ports_.pods->restart(step.workload, step.stamp))
      return recover(*write_error);
    const Workload& id = step.workload.id;
    log::info("{}: restarting, as {}", describe(id, spec_.ns), step.cause);
    ++progress_.restarts[id];
    progress_.rolling.insert(id);
    if (!spec_.dry_run) return state_.pods.reset();
    std::erase_if(state_.pods->pods, [&](const PodState& pod) { return pod.workload == id; });
    WorkloadState& rolled = *std::ranges::find(state_.pods->workloads, id, &WorkloadState::id);
    rolled = {.id = id, .pod_template = rolled.pod_template, .has_only_new_pods = true};
    rolled.pod_template.stamp = step.stamp;
  }

  // A rollout takes long, and reading every target at each look would be a burden.
  void take(const AwaitPods& step) {
    if (spec_.dry_run) return take(Requeue{step.what});
    if (step.rollout) progress_.rolling.insert(*step.rollout);
    wait_.pause(step.what);
    if (!try_to_read_only({})) read_all();
  }

  void take(const ListRevoked& step) {
    report_rollouts();
    if (const auto write_error = ports_.revocations->add(state_.revocations, step.entries))
      return recover(*write_error);
    for (const RevokedCa& entry : step.entries)
      log::info("ConfigMap {}/{}: listed \"{}\" as revoked", spec_.secret->id.ns, revocations_name,
                entry.subject);
    progress_.revoked = pki::merged(std::move(progress_.revoked), step.cas);
    std::ranges::copy(step.entries, std::back_inserter(state_.revocations.entries));
    if (spec_.dry_run) return;
    // Whoever has not seen these entries has left a target, a Secret or a pod that a later reading shows.
    progress_.searched = SearchScope::none;
    read_all();
  }

  void take(const Requeue& step) {
    if (!spec_.dry_run) return pause(step.what, {}, step.targets);
    log::warning(reason::would_wait, "a real run would now wait for {}", step.what);
    done_ = true;
  }

  void take(Done /*step*/) {
    report_rollouts();
    if (!progress_.revoked.empty())
      record(EventType::normal,
             {reason::ca_revoked, "revoked the older CAs: no target trusts them any more"});
    done_ = true;
  }

  Ports& ports_;
  Spec spec_;
  Deadline& deadline_;
  Wait wait_;
  Duration optional_wait_;
  State state_;
  /// The elapsed time at which every target was last read.
  Duration read_all_at_{};
  Progress progress_;
  TargetIds known_targets_;
  std::set<std::string> warned_;
  bool is_first_install_ = false;
  bool has_read_issuer_ = false;
  /// Stays set if the files could not be written, since there is then nothing to fall back to.
  bool is_delivering_ = false;
  bool done_ = false;
};

}  // namespace

State observe_all(Ports& ports, const Spec& spec) {
  State state = observe(ports, spec, {});
  TargetIds known_targets = unread(state);
  known_targets.merge(selected_by_record(ports, state, spec));
  if (!known_targets.empty()) state = observe(ports, spec, known_targets);
  state.issuer = ports.issuer.read(state.now);
  return state;
}

void observe_pods(Pods& pods, const Spec& spec, State& state) {
  state.pods = pods.read(PodDetail::workloads);
  const auto is_at_risk = [&](const WorkloadState& workload) {
    return workload.unrollable || may_block_itself(workload, state, spec);
  };
  if (std::ranges::none_of(state.pods->workloads, is_at_risk)) return;
  state.pods = pods.read(PodDetail::services);
  probe(pods, pods_to_probe(state, spec), *state.pods);
}

Outcome reconcile(Ports& ports, const Spec& spec, Deadline& deadline) {
  return Run(ports, spec, deadline).to_the_end();
}

}  // namespace webhook_init::rotation
