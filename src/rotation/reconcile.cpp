#include "rotation/reconcile.hpp"

#include <algorithm>
#include <set>

#include "base/duration.hpp"
#include "base/log.hpp"
#include "rotation/ownership.hpp"
#include "rotation/preflight.hpp"
#include "rotation/requests.hpp"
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

class Run {
 public:
  Run(Ports& ports, const Spec& spec, Deadline& deadline)
      : ports_(ports),
        spec_(spec),
        deadline_(deadline),
        wait_(deadline),
        optional_wait_(std::min(longest_optional_wait, deadline.remaining() / 2)) {}

  Outcome to_the_end() {
    state_ = observe(ports_, known_targets_);
    read_all_at_ = deadline_.clock().elapsed();
    const pki::ParsedKeyPair first = state_.stored.current;
    follow_stored_requests();
    report_subject();
    progress_ = begin(state_, spec_);
    while (const auto timeout = finish_or_fall_back())
      pause(fmt::format("a new attempt (the last {})", *timeout));
    if (progress_.fresh_trust) sleep(std::min(spec_.settle, deadline_.remaining()));
    const bool replaced = first.fingerprint() != state_.stored.current.fingerprint();
    return {std::move(state_), spec_, replaced ? first.chain : std::nullopt, revoked_};
  }

 private:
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
    return !spec_.is_refresh() && !is_rolling_out_ && can_fall_back(state_, spec_);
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
      return {.error = error.what()};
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

  void read_all() {
    const ScopedTimeout limit = limit_optional_work();
    // The issuer first: what a controller calls ready is then already in the Secret.
    IssuerStatus issuer = read_issuer();
    const std::string resource_version = state_.stored.resource_version;
    state_ = observe(ports_, known_targets_);
    read_all_at_ = deadline_.clock().elapsed();
    state_.store_was_stable = state_.stored.resource_version == resource_version;
    state_.issuer = std::move(issuer);
    report_subject();
    report_warnings();
  }

  /// Reads these targets and then the store. What we know of the others is then no older than a slow read
  /// would leave it, which the protocol allows for. False if everything must be read.
  bool try_to_read_only(const TargetIds& ids) {
    const bool is_recent = deadline_.clock().elapsed() - read_all_at_ < longest_staleness(state_);
    if (ids.empty() || !is_recent || spec_.revoke || state_.stored.revoking ||
        spec_.storage() == Storage::managed)
      return false;
    const ScopedTimeout limit = limit_optional_work();
    State next = state_;
    std::vector<Target*> targets;
    for (Target& target : next.targets) {
      if (ids.contains(target.id)) targets.push_back(&target);
    }
    ports_.targets.read_again(targets);
    next.stored = ports_.store.read();
    next.now = ports_.now();
    if (next.stored.resource_version != state_.stored.resource_version) return false;
    state_ = std::move(next);
    report_warnings();
    return true;
  }

  void report_warnings() {
    for (const Target& target : state_.targets) {
      if (target.presence != Presence::forbidden || !target.error.empty() || spec_.scope == Scope::secret ||
          !warned_.insert(describe(target.id)).second) {
        continue;
      }
      log::warning(reason::target_forbidden,
                   "this account may not read {}, which an earlier run named: it gets no new CA and loses no "
                   "revoked one. If it still calls us, grant get and patch on it, and run again with --{} {}",
                   describe(target.id), target_kind(target.id.kind).flag, target.id.name);
    }
    for (const Finding& warning : warnings(state_, spec_)) {
      if (warned_.insert(warning.message).second) log::warning(warning);
    }
    for (const ClientConfigRef& ref : our_client_configs(state_, spec_)) {
      for (const Finding& warning : ref.config->warnings) {
        if (warned_.insert(warning.message).second) log::warning(warning.about(describe(ref)));
      }
    }
  }

  void pause(const std::string& awaited, Duration at_least = {}, const TargetIds& targets = {}) {
    if (wait_.length() + at_least >= optional_wait_ && may_fall_back())
      throw Error(reason::input_invalid, "still waiting for {}", awaited);
    wait_.pause(awaited, at_least);
    if (!try_to_read_only(targets)) read_all();
  }

  void recover(const WriteError& write_error, const TargetIds& unwritten = {}) {
    if (write_error.kind != WriteError::Kind::transient) throw write_error.error();
    pause(write_error.message, write_error.retry_after, unwritten);
  }

  // A target stays in `known_targets_` for the whole run, even when it is dropped: it may come back
  // meanwhile.
  void take(ReadMore step) {
    known_targets_.merge(step.ids);
    read_all();
  }

  void take(Prepare /*step*/) {
    if (const auto write_error = ports_.prepare(state_, spec_)) return recover(*write_error);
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
    if (const auto write_error = ports_.store.write(step.stored)) return recover(*write_error);
    for (const std::string& line : step.summary)
      log::info(std::exchange(step.reason, {}), "{}: {}", spec_.store_name(), line);
    const bool dropped = !std::ranges::includes(step.stored.known_targets, state_.stored.known_targets);
    // Pods are judged by the time of this write, and our clock may be up to a minute behind theirs.
    const bool dates_pods = spec_.restarts() && (spec_.revoke || !state_.stored.next.empty());
    state_.stored = std::move(step.stored);
    if (step.event) record(EventType::normal, *step.event);
    report_subject();
    state_.store_was_stable = false;
    progress_.no_room = false;
    // A dropped target may have been made anew since it was read.
    if ((dropped || dates_pods) && !spec_.dry_run) read_all();
  }

  void take(const InjectCaBundle& step) {
    const ScopedTimeout limit = limit_optional_work();
    progress_.settled.clear();
    revoked_ = revoked_ || step.revokes;
    progress_.fresh_trust = progress_.fresh_trust || step.gives_fresh_trust;
    TargetIds unwritten;
    for (const Change& change : step.changes) unwritten.insert(state_.targets[change.target].id);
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
          ". Each caBundle holds every unexpired CA: `refresh --force --revoke` removes the older ones";
    }
    recover(*write_error, unwritten);
  }

  void take(const WaitForPropagation& step) {
    if (spec_.settle >= deadline_.remaining()) {
      throw Error(reason::input_invalid,
                  "--timeout leaves no time to wait --settle {} for the API servers to see the new bundle",
                  format_duration(spec_.settle));
    }
    log::info("waiting {} (--settle) for the API servers to see the new bundle",
              format_duration(spec_.settle));
    sleep(spec_.settle);
    progress_.settled = step.subject;
    progress_.fresh_trust = false;
    if (!spec_.dry_run) read_all();
  }

  void take(const RollOut& step) {
    is_rolling_out_ = true;
    const bool rolled_out = ports_.roll_out(state_, spec_, step.stamp);
    is_rolling_out_ = false;
    if (!rolled_out) return pause("another writer to leave the workload alone");
    progress_.rolled_out = step.stamp;
    progress_.unused_cas = step.unused_cas;
    // A rollout takes long, and a revocation must not rest on what was true before it.
    if (spec_.revoke && !spec_.dry_run) read_all();
  }

  void take(const Requeue& step) {
    if (!spec_.dry_run) return pause(step.what, {}, step.targets);
    log::warning(reason::would_wait, "a real run would now wait for {}", step.what);
    done_ = true;
  }

  void take(Done /*step*/) { done_ = true; }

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
  bool is_rolling_out_ = false;
  bool revoked_ = false;
  bool done_ = false;
};

}  // namespace

State observe(Ports& ports, const TargetIds& known_targets) {
  State state;
  state.targets = ports.targets.read(known_targets);
  state.stored = ports.store.read();
  state.now = ports.now();
  return state;
}

Outcome reconcile(Ports& ports, const Spec& spec, Deadline& deadline) {
  return Run(ports, spec, deadline).to_the_end();
}

}  // namespace webhook_init::rotation
