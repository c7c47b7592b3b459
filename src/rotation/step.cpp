#include "rotation/step.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "rotation/known_targets.hpp"
#include "rotation/ownership.hpp"
#include "rotation/preflight.hpp"
#include "rotation/renewal.hpp"
#include "rotation/requests.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

bool trusts(const ClientConfigRef& ref, const pki::ParsedKeyPair& pair, Time now) {
  return pair.chain && pair.chain->trusted_until(ref.config->bundle, now);
}

bool is_in_use(const ClientConfigRef& ref, Time now) {
  return !pki::unexpired(ref.config->bundle, now).empty();
}

/// The upkeep that goes with every write of the store.
Save pruned(const State& state, const Spec& spec) {
  Save save{.stored = state.stored};
  const auto [ownership, evidence] = secret_ownership(state, spec);
  if (spec.storage() != Storage::secret || ownership != Ownership::ours) return save;
  SecretState& stored = save.stored;
  KnownTargets known = updated_known_targets(state, spec);
  stored.known_targets = std::move(known.targets);
  stored.leaving = std::move(known.leaving);
  save.summary = std::move(known.changes);
  if (!evidence.empty()) {
    save.summary.push_back(fmt::format("adopted it, as {} asks; {}",
                                       spec.adopt ? "--adopt" : "--replace-certificate", evidence));
  }
  // A copy may have been taken while its first certificate was only staged.
  const bool is_copy = is_inherited(stored.current, state, spec) || is_inherited(stored.next, state, spec);
  stored.provenance = {.format = std::string(current_format),
                       .issued_for = is_copy ? "elsewhere" : spec.secret_id()};
  if (std::exchange(stored.lacks_metadata, false))
    save.summary.emplace_back("set its labels and annotations");
  stored.request_ids = request_ids(state.stored, spec);
  if (stored.request_ids != state.stored.request_ids)
    save.summary.push_back("recorded --request-id " + spec.request_id);
  // Only then has every target been read.
  if ((spec.is_refresh() || stored.revoking) && !stored.revocation_request.empty() &&
      !is_revocation_pending(state, spec)) {
    stored.revocation_request.clear();
    save.summary.emplace_back("cleared the request to revoke, as nothing that it names is left");
  }
  if (stored.immutable) return save;
  stored.ca_bundle = pki::unexpired(state.stored.ca_bundle, state.now);
  if (const std::size_t expired = state.stored.ca_bundle.size() - stored.ca_bundle.size()) {
    save.summary.push_back("dropped " + counted(expired, "expired CA"));
  }
  if (!stored.lagging.empty()) save.summary.push_back("filled in " + join(std::exchange(stored.lagging, {})));
  return save;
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
        revoked_(revoked_before_restore(state, spec)),
        reason_(spec.we_issue() ? reason_to_issue(state, spec, progress.first_keys) : std::nullopt),
        current_works_(!invalid_reason(stored_.current, {}, state)) {}

  Step first() const {
    for (const auto rule : {
             &Rules::read_known_targets,
             &Rules::drop_revoked_cas,
             &Rules::make_room,
             &Rules::repair,
             &Rules::check_flags,
             &Rules::repair_with_changes,
             &Rules::check_issuer,
             &Rules::prepare,
             &Rules::request_revocation,
             &Rules::await_issuer,
             &Rules::await_targets_of_directory,
             &Rules::issue,
             &Rules::prune,
             &Rules::inject,
             &Rules::end_revocation,
             &Rules::await_targets,
             &Rules::promote,
             &Rules::settle_fresh_trust,
             &Rules::roll_out,
             &Rules::begin_revocation,
         }) {
      if (auto step = (this->*rule)()) return std::move(*step);
    }
    return Done{};
  }

 private:
  // A plain run leaves other runs' targets unread, as it changes nothing that they depend on.
  std::optional<Step> read_known_targets() const {
    if (!spec_.is_refresh() && !reason_ && stored_.next.empty() && !stored_.revoking && revoked_.empty())
      return {};
    TargetIds ids = unread(state_);
    if (ids.empty()) return {};
    return ReadMore{std::move(ids)};
  }

  // Before the repair, which would put them back. A certificate that needs one of them is then replaced.
  std::optional<Step> drop_revoked_cas() const {
    if (revoked_.empty()) return {};
    // Targets that were read before another run's renewal lack its CA too.
    if (!state_.store_was_stable && !spec_.dry_run) return ReadMore{};
    const std::string finding =
        "it is a backup from before a revocation, as every caBundle holds a later CA instead";
    if (const auto obstacle = write_obstacle(state_, spec_))
      throw Error(reason::input_invalid, "{}: {}, but {}", spec_.store_name(), finding, *obstacle);
    Save save{.stored = stored_,
              .summary = {fmt::format("dropped {}: {}", counted(revoked_.size(), "revoked CA"), finding)},
              .reason = reason::certificate_revoked};
    save.stored.ca_bundle = pki::without(stored_.ca_bundle, revoked_);
    return save;
  }

  // A full bundle cannot take the new CA, so what is older than the current one has to go first.
  std::optional<Step> make_room() const {
    if (!progress_.no_room) return {};
    if (auto step = roll_out()) return step;
    return begin_revocation();
  }

  // First of all: admissions are failing, and even the write of the Secret may need the webhook.
  std::optional<Step> repair() const {
    if (!needs_repair()) return {};
    InjectCaBundle step = injection();
    std::erase_if(step.changes,
                  [&](const Change& change) { return !state_.targets[change.target].pending.empty(); });
    if (step.changes.empty()) return {};
    return step;
  }

  std::optional<Step> check_flags() const {
    reject_bad_targets(state_, spec_, progress_.first_names);
    if (is_foreign())
      throw Error(reason::input_invalid, "{}: {}", spec_.store_name(),
                  write_obstacle(state_, spec_).value_or(""));
    if (state_.issuer.needs_request) reject_strangers_secret(state_, spec_);
    reject_endless_renewal(state_, spec_);
    reject_unproven_revocation(state_, spec_);
    const bool revokes = spec_.revoke && spec_.we_issue() && !revocable(state_, spec_).empty();
    const auto obstacle =
        reason_ || revokes || !stored_.next.empty() ? write_obstacle(state_, spec_) : std::nullopt;
    if (!obstacle && reason_ && std::holds_alternative<UnknownIssuer>(spec_.issuer)) {
      throw Error(
          reason::input_invalid,
          "{}: {}, but the Secret does not show who issued it, so it is not renewed. Give --issuer and that "
          "issuer's flags",
          spec_.store_name(), reason_->message);
    }
    if (!obstacle) return {};
    throw Error(reason::input_invalid, "{}: {}, but {}", spec_.store_name(),
                reason_   ? reason_->message
                : revokes ? "--revoke has a CA to remove"
                          : "a renewal is unfinished",
                *obstacle);
  }

  // These targets get more than a bundle, which needs the checks and the Service, but still not the issuer.
  std::optional<Step> repair_with_changes() const {
    if (!needs_repair()) return {};
    return progress_.prepared ? inject() : Prepare{};
  }

  std::optional<Step> check_issuer() const {
    if (!state_.issuer.error.empty()) throw Error(reason::input_invalid, "{}", state_.issuer.error);
    const auto found = spec_.storage() == Storage::external && !stored_.current.empty()
                           ? outside_invalid_reason()
                           : std::nullopt;
    if (!found) return {};
    throw Error(reason::input_invalid, "{}: {}. {}", spec_.store_name(), found->message,
                stored_.current.key && stored_.ca_bundle.empty() && stored_.unreadable_ca.empty()
                    ? "Add the CA to the Secret as ca.crt, or pass --ca-file"
                    : "Fix it where it is issued: --issuer external only reads it");
  }

  std::optional<Step> prepare() const {
    if (progress_.prepared) return {};
    return Prepare{};
  }

  // From here on `status` shows it, and a later `refresh --restart` finishes it.
  std::optional<Step> request_revocation() const {
    if (!spec_.revoke || spec_.storage() != Storage::secret || !progress_.rolled_out.fingerprint.empty() ||
        (stored_.revoking && !spec_.force) || write_obstacle(state_, spec_)) {
      return {};
    }
    std::set<std::string> request = revocation_request(state_, spec_, progress_.first_keys);
    if (request == stored_.revocation_request) return {};
    Save save = saving("recorded the request to revoke");
    save.stored.revocation_request = std::move(request);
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
    const bool shrinks =
        spec_.force && spec_.revoke && !spec_.resumes_revocation && spec_.scope == Scope::flags;
    pki::Names names = permitted_names(shrinks ? spec_.certificate.names : served_names(state_, spec_),
                                       state_.issuer.path, spec_);
    // Even a shrinking keeps what a target calls: it would fail, and would never lose the revoked CA.
    for (const ClientConfigRef& ref : ours_) pki::add_names(names, {ref.config->host});
    if (names.size() > limits::names) {
      throw Error(reason::input_invalid,
                  "{} would have over {} names; `refresh --force --revoke` drops those no longer asked for",
                  spec_.store_name(), limits::names);
    }
    const auto in_use = [&](const ClientConfigRef& ref) { return is_in_use(ref, state_.now); };
    const bool first = stored_.current.empty() && stored_.next.empty() && std::ranges::none_of(ours_, in_use);
    return Issue{.request = {names, key_type(state_, spec_), state_.now, replacement_end(state_, spec_),
                             spec_.secret_id()},
                 .cause = *reason_,
                 .at_once = first || spec_.storage() == Storage::directory};
  }

  std::optional<Step> prune() const {
    // A write would void the proof. Restarted pods may list again a target that we drop, and so on for ever.
    if (!progress_.rolled_out.secret_version.empty() && !cas_needing_proof().empty()) return {};
    Save save = pruned(state_, spec_);
    if (save.summary.empty()) return {};
    return save;
  }

  std::optional<Step> inject() const {
    InjectCaBundle step = injection();
    if (step.changes.empty()) return {};
    return step;
  }

  std::optional<Step> end_revocation() const {
    if (!stored_.revoking) return {};
    Save save = saving("finished the revocation: no target trusts an older CA");
    save.event = {reason::ca_revoked, "revoked the older CAs: no target trusts them any more"};
    save.stored.revoking = false;
    save.stored.revoked.clear();
    return save;
  }

  std::optional<Step> await_targets() const {
    std::vector<std::string> absent = missing(state_, spec_);
    if (absent.empty() || spec_.targets.ignore_missing) return {};
    constexpr std::size_t shown = 8;
    if (absent.size() > shown) {
      absent[shown - 1] = fmt::format("and {} more", absent.size() - shown + 1);
      absent.resize(shown);
    }
    Requeue step{join(absent) +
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
    // A clientConfig that appears while we wait has not had its time.
    std::string subject = stored_.next.fingerprint();
    for (const ClientConfigRef& ref : ours_) subject += ' ' + ref.target->id.name + '/' + ref.config->name;
    if (!ours_.empty() && progress_.settled != subject) return WaitForPropagation{subject};
    Save save = saving("promoted the staged certificate, which every target trusts");
    if (const auto& chain = stored_.next.chain) {
      save.event = {reason::certificate_renewed, "renewed the certificate, which is now valid until " +
                                                     format_time(chain->leaf().validity().end)};
    }
    save.stored.provenance.issued_for = spec_.secret_id();
    save.stored.current = std::exchange(save.stored.next, {});
    return save;
  }

  std::optional<Step> settle_fresh_trust() const {
    const std::string subject = stored_.current.fingerprint();
    const auto fresh = [&](const ClientConfigRef& ref) { return has_fresh_trust(ref); };
    if (!progress_.fresh_trust && (progress_.settled == subject || std::ranges::none_of(ours_, fresh)))
      return {};
    return WaitForPropagation{subject};
  }

  std::optional<Step> roll_out() const {
    if ((!spec_.is_refresh() && spec_.storage() != Storage::directory) || !current_works_ || is_rolled_out())
      return {};
    return RollOut{wanted_stamp(), cas_needing_proof()};
  }

  // One write sets the annotation and shrinks the stored CAs, so that no run puts a revoked one back, and so
  // that a renewal before the revocation ends loses nothing.
  std::optional<Step> begin_revocation() const {
    if (!spec_.revoke || spec_.storage() != Storage::secret || stored_.revoking) return {};
    const pki::Bundle older = revocable(state_, spec_);
    if (older.empty()) return {};
    Save save =
        saving(fmt::format("began to revoke {}, as --revoke asks", counted(older.size(), "older CA")));
    save.stored.ca_bundle = needed_cas(state_);
    save.stored.revoking = true;
    save.stored.revoked.clear();
    for (const pki::Certificate& ca : older) save.stored.revoked.insert(short_fingerprint(ca));
    return save;
  }

  Save saving(std::string summary) const {
    Save save = pruned(state_, spec_);
    save.summary.push_back(std::move(summary));
    return save;
  }

  /// A clientConfig does not trust the certificate that its pods may be serving, and the stored CAs would fix
  /// that.
  bool needs_repair() const {
    const auto& chain = stored_.current.chain;
    return chain && !is_foreign() && chain->trusted_until(stored_.ca_bundle, state_.now) &&
           std::ranges::any_of(ours_, [&](const ClientConfigRef& ref) {
             return !trusts(ref, stored_.current, state_.now) && chain->leaf().covers(ref.config->host);
           });
  }

  InjectCaBundle injection() const {
    pki::Bundle removed;
    if (spec_.storage() == Storage::secret) {
      removed = being_revoked(state_, spec_);
    } else if (is_rolled_out()) {
      // Neither store can be annotated, so the removal is this run's alone.
      if (spec_.storage() == Storage::directory) removed = superseded(state_, spec_);
      if (!spec_.we_issue() && spec_.revoke) removed = revocable(state_, spec_);
    }
    InjectCaBundle step{changes(state_, spec_, removed)};
    step.revokes = !removed.empty() && spec_.storage() != Storage::directory;
    // With no files yet, no server is running that could reload them.
    const bool may_be_served = spec_.storage() != Storage::directory || !progress_.first_keys.empty();
    step.gives_fresh_trust =
        may_be_served && current_works_ && std::ranges::any_of(ours_, [&](const ClientConfigRef& ref) {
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
    for (const ClientConfigRef& ref : ours_) pki::add_names(needed, {ref.config->host});
    return invalid_reason(stored_.current, needed, state_);
  }

  pki::Bundle cas_needing_proof() const {
    return spec_.revoke && spec_.restarts() ? revocable(state_, spec_) : pki::Bundle();
  }

  Stamp wanted_stamp() const {
    return {stored_.current.fingerprint(), cas_needing_proof().empty() ? "" : stored_.resource_version};
  }

  bool is_foreign() const { return secret_ownership(state_, spec_).ownership == Ownership::foreign; }

  /// A CA that reached a target during the rollout is not covered by its proof.
  bool is_rolled_out() const {
    return progress_.rolled_out.satisfies(wanted_stamp()) &&
           pki::without(cas_needing_proof(), progress_.unused_cas).empty();
  }

  const State& state_;
  const SecretState& stored_;
  const Spec& spec_;
  const Progress& progress_;
  std::vector<ClientConfigRef> ours_;
  pki::Bundle revoked_;
  std::optional<Finding> reason_;
  /// A pod may be serving it, whatever names it lacks.
  bool current_works_;
};

}  // namespace

Step next_step(const State& state, const Spec& spec, const Progress& progress) {
  reject_off_limits(state, spec);
  return Rules(state, spec, progress).first();
}

Progress begin(const State& state, const Spec& spec) {
  Progress progress{.first_names = stored_names(state, spec)};
  for (const pki::ParsedKeyPair* pair : {&state.stored.current, &state.stored.next}) {
    if (pair->chain) progress.first_keys.push_back(pair->chain->leaf().key_id());
  }
  return progress;
}

Save with_issued(const State& state, const Spec& spec, const Issue& issue, const pki::Issued& issued) {
  const pki::Chain& chain = issued.key_pair.chain;
  if (!chain.trusted_until({issued.root_ca}, state.now)) {
    throw Error(reason::input_invalid, "a certificate from {} for {} does not verify: {}",
                issued.root_ca.subject(), join(issue.request.names),
                chain.why_untrusted({issued.root_ca}, state.now));
  }
  Save save = pruned(state, spec);
  SecretState& stored = save.stored;
  if (spec.storage() == Storage::directory) stored.ca_bundle.clear();
  if (!pki::contains(stored.ca_bundle, issued.root_ca)) {
    if (stored.ca_bundle.size() >= limits::stored_cas && !spec.revoke) {
      throw Error(reason::input_invalid,
                  "cannot renew ({}): {} already holds the limit of {} unexpired CAs; `refresh --force "
                  "--revoke` removes the older ones",
                  issue.cause.message, spec.store_name(), limits::stored_cas);
    }
    stored.ca_bundle.push_back(issued.root_ca);
  }
  stored.validity = lifetime(state, spec);
  if (issue.at_once) stored.first_certificate = short_fingerprint(chain.leaf());
  (issue.at_once ? stored.current : stored.next) = pki::ParsedKeyPair::holding(issued.key_pair);
  save.reason = issue.cause.reason;
  save.summary.insert(
      save.summary.begin(),
      fmt::format("{} a new certificate for {} until {}, because {}", issue.at_once ? "issued" : "staged",
                  join(issue.request.names), format_time(chain.leaf().validity().end), issue.cause.message));
  return save;
}

bool can_fall_back(const State& state, const Spec& spec) {
  const auto is_unread = [](const Target& target) {
    return !target.error.empty() && target.client_configs.empty();
  };
  if (secret_ownership(state, spec).forbids_any_use() || std::ranges::any_of(state.targets, is_unread) ||
      invalid_reason(state.stored.current, required_names(state, spec), state) ||
      !misdirected(state, spec).empty() || (!spec.targets.ignore_missing && !missing(state, spec).empty())) {
    return false;
  }
  return std::ranges::all_of(our_client_configs(state, spec), [&](const ClientConfigRef& ref) {
    return ref.target->origin == Origin::known ||
           (ref.target->pending.empty() && ref.config->defect.empty() &&
            trusts(ref, state.stored.current, state.now) &&
            state.stored.current.chain->leaf().covers(ref.config->host));
  });
}

}  // namespace webhook_init::rotation
