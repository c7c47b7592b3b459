#include "rotation/step.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "pki/outputs.hpp"
#include "rotation/migration.hpp"
#include "rotation/ownership.hpp"
#include "rotation/preflight.hpp"
#include "rotation/recording.hpp"
#include "rotation/removal.hpp"
#include "rotation/renewal.hpp"
#include "rotation/requests.hpp"
#include "rotation/revocation.hpp"
#include "rotation/revocation_checks.hpp"
#include "rotation/settings.hpp"
#include "rotation/stored_spec.hpp"

namespace webhook_init::rotation {
namespace {

bool trusts(const ClientConfigRef& ref, const pki::ParsedKeyPair& pair, Time now) {
  return pair.chain && pair.chain->trusted_until(ref.config->bundle, now);
}

bool is_in_use(const ClientConfigRef& ref, Time now) {
  return !pki::unexpired(ref.config->bundle, now).empty();
}

/// The rules of the protocol, each of which either names a step or lets the next rule speak.
class Rules {
 public:
  Rules(const State& state, const Spec& spec, const Progress& progress)
      : state_(state),
        stored_(state.stored),
        spec_(spec),
        progress_(progress),
        ours_(our_client_configs(state, spec)),
        reason_(spec.we_issue() ? reason_to_issue(state, spec, progress.first_fingerprints) : std::nullopt),
        renews_(reason_ || !stored_.next.empty()),
        current_works_(!invalid_reason(stored_.current, {}, state)) {}

  Step first() const {
    for (const auto rule : {
             &Rules::read_recorded_targets,
             &Rules::make_room,
             &Rules::repair,
             &Rules::record_before_renewal,
             &Rules::search,
             &Rules::check_flags,
             &Rules::repair_with_changes,
             &Rules::check_issuer,
             &Rules::check_pods,
             &Rules::prepare,
             &Rules::request_revocation,
             &Rules::await_issuer,
             &Rules::await_targets_of_directory,
             &Rules::issue,
             &Rules::record,
             &Rules::list_earlier_revocation,
             &Rules::inject,
             &Rules::end_earlier_revocation,
             &Rules::await_targets,
             &Rules::promote,
             &Rules::settle_fresh_trust,
             &Rules::roll_out,
         }) {
      if (auto step = (this->*rule)()) return std::move(*step);
    }
    check_revoked(state_, spec_, progress_);
    return Done{};
  }

 private:
  // A plain run leaves other runs' targets unread, as it changes nothing that they depend on.
  std::optional<Step> read_recorded_targets() const {
    if (!spec_.is_refresh() && !renews_ && !stored_.record.revoking) return {};
    TargetIds ids = unread(state_);
    if (ids.empty()) return {};
    return ReadMore{std::move(ids)};
  }

  // A full bundle cannot take the new CA, so what is older than the current one has to go first.
  std::optional<Step> make_room() const {
    return progress_.no_room && progress_.checked && renews_ ? roll_out() : std::nullopt;
  }

  // First of all: admissions are failing, and even the write of the Secret may need the webhook. What the
  // flags name goes alone, as a guard may refuse a write that also covers what only the record names.
  std::optional<Step> repair() const {
    for (const bool requested : {true, false}) {
      ClientConfigRefs refs = ours_;
      std::erase_if(
          refs, [&](const auto& ref) { return ref.requested != requested || !ref.target->pending.empty(); });
      ClientConfigRefs broken = refs;
      std::erase_if(broken, [&](const ClientConfigRef& ref) { return !needs_repair(ref); });
      if (!broken.empty()) return record_early(broken).value_or(injection(refs));
    }
    return {};
  }

  // If the renewal is refused, the pod starts with the stored certificate all the same.
  std::optional<Step> record_before_renewal() const {
    if (!spec_.is_run() || !stored_.provenance.written_by_us() || (!reason_ && !state_.issuer.error))
      return {};
    ClientConfigRefs refs = ours_;
    std::erase_if(refs, [&](const ClientConfigRef& ref) {
      return stored_.record.targets.contains(ref.target->id) || !trusts(ref, stored_.current, state_.now);
    });
    return refs.empty() ? std::nullopt : record_early(refs);
  }

  // A target that comes to depend on us, and that no record has, would be left out of the next renewal.
  std::optional<Step> record_early(const ClientConfigRefs& refs) const {
    constexpr int most_attempts = 3;
    if (progress_.early_saves >= most_attempts || spec_.storage() != Storage::secret ||
        stored_.unreadable_record || !is_ours_unasked(state_, spec_))
      return {};
    if (!stored_.provenance.written_by_us()) {
      // The write takes another tool's Secret over, which a run with wrong flags must not do.
      if (!misdirected(state_, spec_).empty()) return {};
      Save save = updated_secret(state_, spec_);
      save.is_early = true;
      return save.summary.empty() ? std::nullopt : std::optional<Step>(std::move(save));
    }
    Save save{.stored = stored_, .is_early = true};
    for (const ClientConfigRef& ref : refs) save.stored.record.targets.insert(ref.target->id);
    pki::add_names(save.stored.record.names, hosts_of(ours_));
    if (save.stored.record == stored_.record) return {};
    save.summary = {"recorded the targets that depend on it"};
    return save;
  }

  // A restored or lost Secret has forgotten targets that depend on it, and a revocation must miss none.
  std::optional<Step> search() const {
    const SearchScope scope = search_scope();
    if (scope <= progress_.searched) return {};
    return Search{scope};
  }

  SearchScope search_scope() const {
    if (!spec_.is_refresh() || !spec_.secret) return SearchScope::none;
    const bool may_miss = may_miss_revoked_ca(state_, spec_);
    // An outside issuer's Secret records no target, so only a search finds where its revocation was undone.
    if (spec_.revoke || has_revoked_ca(state_, spec_) || (!spec_.we_issue() && may_miss))
      return SearchScope::callers;
    const bool has_pods = spec_.restarts() || !spec_.touch_pods.empty();
    if (renews_ || (has_pods && !stored_.record.lost_cas.empty())) return SearchScope::dependents;
    return may_miss ? SearchScope::revoked : SearchScope::none;
  }

  std::optional<Step> check_flags() const {
    if (stored_.unreadable_record) throw *stored_.unreadable_record;
    require_record(stored_, spec_);
    if (served_names(state_, spec_).empty() && !stored_.record.names.empty()) {
      throw Error(reason::record_insufficient, "--forget would leave {} with no name", spec_.store_name())
          .with_remedy("Give the Service that it now serves with --service, or delete it with `uninstall`");
    }
    reject_bad_targets(state_, spec_, progress_.first_names);
    const auto unwritable = why_unwritable(state_, spec_);
    if (is_foreign()) throw unwritable->about(spec_.store_name());
    if (state_.issuer.needs_request) reject_foreign_secret(state_, spec_);
    reject_endless_renewal(state_, spec_);
    if (const auto error = why_bad_profile(state_, spec_)) throw *error;
    if (current_works_ && !reason_) reject_out_of_reach(stored_.current);
    if (unwritable && (renews_ || (spec_.begins_revocation() && !older_cas(state_, spec_).empty()))) {
      throw unwritable->about(fmt::format("{}: {}", spec_.store_name(),
                                          reason_   ? reason_->message
                                          : renews_ ? "a renewal is unfinished"
                                                    : "--revoke has a CA to remove"));
    }
    if (!reason_ || !std::holds_alternative<UnknownIssuer>(spec_.issuer)) return {};
    throw Error(
        reason::record_insufficient,
        "{}: {}, but the release that wrote the Secret did not record its issuer, so it is not renewed",
        spec_.store_name(), reason_->message)
        .with_remedy("Give --issuer and that issuer's flags");
  }

  // These targets get more than a bundle, which needs the checks and the Service, but still not the issuer.
  std::optional<Step> repair_with_changes() const {
    if (std::ranges::none_of(ours_, [&](const ClientConfigRef& ref) { return needs_repair(ref); })) return {};
    return progress_.prepared ? inject() : Prepare{};
  }

  std::optional<Step> check_issuer() const {
    if (state_.issuer.error) throw *state_.issuer.error;
    if (!spec_.we_issue() && revoked_reason(stored_.current, state_, spec_))
      throw revoked_issuer(stored_.current.chain->root_cas_in(stored_.ca_bundle, state_.now).front(), spec_);
    if (spec_.storage() != Storage::external) return {};
    if (stored_.current.empty() && stored_.provenance.holds_key && !stored_.provenance.written_by_us()) {
      throw Error(reason::certificate_missing, "{} has the keys {}, and none of them has a name that we know",
                  spec_.store_name(), join(stored_.data_keys))
          .with_remedy("Say which is which with --cert-name, --key-name and --ca-name");
    }
    const auto found = stored_.current.empty() ? std::nullopt : outside_invalid_reason();
    if (!found) return {};
    throw Error(found->reason, "{}: {}", spec_.store_name(), found->message)
        .with_remedy(
            "{}", stored_.current.key && stored_.ca_bundle.empty() && stored_.unreadable_ca.empty()
                      ? "Add the CA to the Secret as ca.crt, name its key with --ca-name, or pass --ca-file"
                      : "Fix it where it is issued: --issuer external only reads it");
  }

  std::optional<Step> check_pods() const {
    if (progress_.checked) return {};
    return check_before_writing(state_, spec_, progress_, renews_).value_or(EndChecks{});
  }

  std::optional<Step> prepare() const {
    if (progress_.prepared) return {};
    return Prepare{};
  }

  // From here on `status` shows it, and a later `refresh --restart` finishes it.
  std::optional<Step> request_revocation() const {
    if (!spec_.begins_revocation() || spec_.storage() != Storage::secret || why_unwritable(state_, spec_))
      return {};
    RevocationRequest request = revocation_request(state_, spec_, progress_.first_fingerprints);
    if (request == stored_.record.revocation_request || !is_revocation_pending(request, state_, spec_))
      return {};
    Save save = saving("recorded the request to revoke");
    save.stored.record.revocation_request = std::move(request);
    return save;
  }

  std::optional<Step> await_issuer() const {
    if (state_.issuer.needs_request) return RequestCertificate{};
    if (!state_.issuer.awaited.empty()) return Requeue{state_.issuer.awaited};
    if (spec_.we_issue()) return {};
    if (stored_.current.empty()) return Requeue{spec_.store_name() + " to hold a certificate"};
    const auto found = outside_invalid_reason();
    if (!found) return {};
    return Requeue{fmt::format("{}, where {}", spec_.store_name(), found->message)};
  }

  // A directory's new certificate dies with a run that fails, and each such run would leave a CA behind.
  std::optional<Step> await_targets_of_directory() const {
    return spec_.storage() == Storage::directory ? await_targets() : std::nullopt;
  }

  std::optional<Step> issue() const {
    if (!reason_) return {};
    const bool is_directory = spec_.storage() == Storage::directory;
    const bool drops_names = spec_.force && spec_.begins_revocation() && spec_.scope == Scope::flags;
    const auto in_use = [&](const ClientConfigRef& ref) { return is_in_use(ref, state_.now); };
    const bool first = stored_.current.empty() && stored_.next.empty() && std::ranges::none_of(ours_, in_use);
    return Issue{.request = {names_to_issue(state_, spec_, drops_names), key_type(state_, spec_), state_.now,
                             replacement_end(state_, spec_), spec_.secret_id(), is_directory,
                             profile_to_issue(state_, spec_), ca_to_renew(state_, spec_)},
                 .cause = *reason_,
                 .at_once = first || is_directory,
                 .drops_names = drops_names};
  }

  std::optional<Step> record() const {
    Save save = updated_secret(state_, spec_);
    if (save.summary.empty()) return {};
    return save;
  }

  // An earlier release kept no list. Only these flags come with the permission to write it.
  std::optional<Step> list_earlier_revocation() const {
    if (!stored_.record.revoking || !state_.revocations.readable || (!spec_.revoke && !spec_.restarts()))
      return {};
    ListRevoked step;
    for (const ClientConfigRef& ref : ours_) {
      const pki::Bundle left = left_by_earlier_revocation(ref.config->bundle, stored_);
      step.cas = pki::merged(std::move(step.cas),
                             pki::without(pki::unexpired(left, state_.now), revoked_in(ref, state_)));
    }
    for (const pki::Certificate& ca : step.cas)
      step.entries.push_back({ca.key_id(), hosts_of(ours_), ca.subject(), spec_.secret_id(), state_.now});
    if (step.cas.empty()) return {};
    return step;
  }

  std::optional<Step> inject() const {
    InjectCaBundle step = injection(ours_);
    if (step.changes.empty()) return {};
    return step;
  }

  std::optional<Step> end_earlier_revocation() const {
    if (!stored_.record.revoking || !spec_.we_issue() || why_unwritable(state_, spec_)) return {};
    Save save = saving("finished the revocation: no target trusts an older CA");
    save.event = {reason::ca_revoked, "revoked the older CAs: no target trusts them any more"};
    save.stored.record.revoking.reset();
    return save;
  }

  std::optional<Step> await_targets() const {
    std::vector<std::string> absent = missing(state_, spec_);
    if (absent.empty() || spec_.targets.ignore_missing) return {};
    Requeue step{join_some(absent, 8) +
                 " to exist (check the name and the kind; --ignore-missing skips what is absent)"};
    if (!spec_.targets.selector.empty()) return step;
    // The apply that brings one may also add webhooks to a configuration that is there already.
    for (const Target& target : state_.targets) {
      if (target.presence == Presence::absent || target_kind(target.id.kind).has_webhooks)
        step.targets.insert(target.id);
    }
    return step;
  }

  std::optional<Step> promote() const {
    if (stored_.next.empty()) return {};
    reject_out_of_reach(stored_.next);
    Settled subjects;
    bool is_settled = true;
    for (const ClientConfigRef& ref : ours_) {
      const std::string subject = stored_.next.fingerprint() + ref.config->name;
      subjects[ref.target->id].insert(subject);
      const auto waited = progress_.settled.find(ref.target->id);
      // Targets that keep appearing must not put this off for ever. Each might as well have come just after.
      const bool is_late = progress_.waits >= 2 && ref.target->created_at > stored_.changed_at;
      is_settled =
          is_settled && (is_late || (waited != progress_.settled.end() && waited->second.contains(subject)));
    }
    if (!is_settled) return WaitForPropagation{std::move(subjects)};
    Save save = saving("promoted the staged certificate, which every target trusts");
    if (const auto& chain = stored_.next.chain) {
      save.event = {reason::certificate_renewed, "renewed the certificate, which is now valid until " +
                                                     format_time(chain->leaf().validity().end)};
    }
    save.stored.provenance.issued_for = spec_.secret_id();
    save.stored.current = std::exchange(save.stored.next, {});
    put_current_ca_first(save.stored, state_.now);
    return save;
  }

  std::optional<Step> settle_fresh_trust() const {
    const auto fresh = [&](const ClientConfigRef& ref) { return has_fresh_trust(ref); };
    if (!progress_.fresh_trust &&
        (progress_.settled_current == stored_.current.fingerprint() || std::ranges::none_of(ours_, fresh)))
      return {};
    return WaitForPropagation{};
  }

  std::optional<Step> roll_out() const {
    if ((!spec_.is_refresh() && spec_.storage() != Storage::directory) || !current_works_) return {};
    if (!is_delivered()) return Deliver{};
    return spec_.secret ? restart_and_remove(state_, spec_, progress_) : std::nullopt;
  }

  Save saving(std::string summary) const {
    Save save = updated_secret(state_, spec_);
    save.summary.push_back(std::move(summary));
    return save;
  }

  void reject_out_of_reach(const pki::ParsedKeyPair& pair) const {
    for (const ClientConfigRef& ref : ours_) {
      if (!ref.writable && !trusts(ref, pair, state_.now)) throw out_of_reach(ref, spec_);
    }
  }

  /// It does not trust the certificate that its pods may be serving, and the stored CAs would fix that.
  bool needs_repair(const ClientConfigRef& ref) const {
    const auto& chain = stored_.current.chain;
    return chain && ref.writable && !trusts(ref, stored_.current, state_.now) && !is_foreign() &&
           chain->leaf().covers(ref.config->host) &&
           chain->trusted_until(publishable_cas(state_, ref.config->host), state_.now);
  }

  /// A directory has one server, which needs no earlier certificate once the files hold the new one.
  pki::Bundle superseded(pki::Bundle bundle) const {
    if (!is_delivered()) return {};
    std::erase_if(bundle,
                  [&](const pki::Certificate& ca) { return !ca.is_for_directory() && !spec_.cut_off_pods; });
    return pki::without(std::move(bundle), stored_.ca_bundle);
  }

  InjectCaBundle injection(const ClientConfigRefs& refs) const {
    Removals removals;
    InjectCaBundle step;
    for (const ClientConfigRef& ref : refs) {
      const pki::Bundle& bundle = ref.config->bundle;
      removals[ref.config] = spec_.secret ? left_by_earlier_revocation(bundle, stored_) : superseded(bundle);
      if (spec_.revoke) step.revoked = pki::merged(std::move(step.revoked), removals[ref.config]);
    }
    step.changes = changes(refs, state_, spec_, removals);
    // With no files yet, no server is running that could reload them.
    const bool may_be_served = spec_.storage() != Storage::directory || !progress_.first_fingerprints.empty();
    step.gives_fresh_trust =
        may_be_served && current_works_ && std::ranges::any_of(refs, [&](const ClientConfigRef& ref) {
          return is_in_use(ref, state_.now) && !trusts(ref, stored_.current, state_.now);
        });
    return step;
  }

  /// Another run has only just added the current CA to a clientConfig that is in use, and has not waited yet.
  bool has_fresh_trust(const ClientConfigRef& ref) const {
    const auto& written = ref.config->written_at;
    if (!written || !stored_.current.chain || spec_.settle == Duration::zero() ||
        state_.now > *written + std::chrono::ceil<std::chrono::seconds>(spec_.settle)) {
      return false;
    }
    // A promotion comes after its own wait.
    const pki::Bundle bundle = pki::unexpired(ref.config->bundle, state_.now);
    return (!spec_.we_issue() || *written > stored_.changed_at) &&
           stored_.current.chain->root_cas_in(bundle, state_.now).size() < bundle.size();
  }

  std::optional<Finding> outside_invalid_reason() const {
    pki::Names needed = required_names(state_, spec_);
    pki::add_names(needed, hosts_of(ours_));
    return invalid_reason(stored_.current, needed, state_);
  }

  bool is_foreign() const { return secret_ownership(state_, spec_).ownership == Ownership::foreign; }
  bool is_delivered() const { return current_works_ && progress_.delivered == stored_.current.fingerprint(); }

  const State& state_;
  const SecretState& stored_;
  const Spec& spec_;
  const Progress& progress_;
  ClientConfigRefs ours_;
  std::optional<Finding> reason_;
  bool renews_;
  /// A pod may be serving it, whatever names it lacks.
  bool current_works_;
};

}  // namespace

Step next_step(const State& state, const Spec& spec, const Progress& progress) {
  reject_off_limits(state, spec);
  return Rules(state, spec, progress).first();
}

Progress begin(const State& state) {
  Progress progress{.first_certificate = state.stored.current.chain,
                    .first_names = state.stored.record.names};
  for (const pki::ParsedKeyPair* pair : {&state.stored.current, &state.stored.next}) {
    if (pair->chain) progress.first_fingerprints.push_back(pair->chain->leaf().fingerprint());
  }
  return progress;
}

bool can_fall_back(const State& state, const Spec& spec) {
  const auto is_unread = [](const Target& target) { return target.error && target.client_configs.empty(); };
  const pki::Profile wanted = profile(state, spec);
  const auto lacks = [&](const std::string& name) { return !state.stored.outputs.contains(name); };
  if (secret_ownership(state, spec).forbids_any_use() || state.stored.unreadable_record ||
      profile_changed(state.stored.current, wanted) ||
      std::ranges::any_of(pki::output_names(wanted), lacks) || why_bad_profile(state, spec) ||
      std::ranges::any_of(state.targets, is_unread) ||
      invalid_reason(state.stored.current, required_names(state, spec), state) ||
      !misdirected(state, spec).empty() || (!spec.targets.ignore_missing && !missing(state, spec).empty())) {
    return false;
  }
  return std::ranges::all_of(our_client_configs(state, spec), [&](const ClientConfigRef& ref) {
    return ref.target->origin == Origin::known || !ref.requested ||
           (ref.target->pending.empty() && ref.config->defect.empty() &&
            trusts(ref, state.stored.current, state.now) &&
            state.stored.current.chain->leaf().covers(ref.config->host));
  });
}

}  // namespace webhook_init::rotation
