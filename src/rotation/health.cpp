#include "rotation/health.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "rotation/injection.hpp"
#include "rotation/ownership.hpp"
#include "rotation/preflight.hpp"
#include "rotation/renewal.hpp"
#include "rotation/requests.hpp"
#include "rotation/restart_need.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

void assess_certificate(const State& state, const Spec& spec, const std::string& remedy, Health& health) {
  const auto problem = [&](const Finding& found, std::string_view advice) {
    health.problems.push_back(
        {found.reason, fmt::format("{}: {}; {}", spec.store_name(), found.message, advice)});
  };
  const auto& chain = state.stored.current.chain;
  // Another key type is no fault of a certificate that works.
  Spec any_key = spec;
  any_key.certificate.key_type.clear();
  if (const auto invalid = invalid_reason(state.stored.current, required_names(state, spec), state)) {
    problem(*invalid, remedy);
  } else if (const auto revoked = revoked_reason(state.stored.current, state, spec)) {
    problem(*revoked, remedy);
  } else if (!chain) {
    return;
  } else if (const auto due = renewal_reason(*chain, state, any_key)) {
    problem(*due, remedy);
  } else if (is_near_end(*chain, state, spec)) {
    problem(
        {reason::ca_expiring, "the certificate ends with its CA at " + format_time(end_of(*chain, state))},
        "replace the CA");
  } else if (const auto later = left_to_refresh(*chain, state, spec)) {
    health.warnings.push_back(
        {reason::left_to_refresh, "`refresh` with these flags will renew, as " + later->message});
  }
}

void assess_store(const State& state, const Spec& spec, Health& health) {
  const SecretState& stored = state.stored;
  const std::string store = spec.store_name();
  const auto unwritable = why_unwritable(state, spec);
  const std::string remedy = !spec.we_issue() ? "fix it where it is issued"
                             : unwritable     ? unwritable->what()
                                              : "run `refresh`";
  assess_certificate(state, spec, remedy, health);
  if (!stored.next.empty())
    health.problems.push_back({reason::renewal_unfinished, store + ": a renewal is unfinished; " + remedy});
  if (stored.immutable && health.problems.empty())
    health.warnings.push_back(
        {reason::secret_immutable, store + " cannot be renewed when it is due: " + remedy});
  if (stored.record.revoking || is_revocation_pending(stored.record.revocation_request, state, spec)) {
    const std::string_view advice =
        stored.record.revoking ? "run `refresh`"
        : needs_another_ca(state)
            ? "the CA that signed the old key still signs the new one, so replace that CA, and run `refresh "
              "--restart`"
            : "the old key is still trusted until `refresh --restart` or `refresh --revoke` finishes it";
    health.problems.push_back(
        {reason::revocation_unfinished, fmt::format("{}: a revocation is unfinished; {}", store, advice)});
  }
  std::ranges::move(revoked_in_bundles(state, spec), std::back_inserter(health.problems));
  if (!state.issuer.awaited.empty())
    health.problems.push_back({reason::issuer_not_ready, "waiting for " + state.issuer.awaited});
}

void assess_client_config(const ClientConfigRef& ref, const State& state, const Spec& spec, Health& health) {
  const auto& chain = state.stored.current.chain;
  const ClientConfig& config = *ref.config;
  const bool trusted =
      chain && chain->trusted_until(config.bundle, state.now) && chain->leaf().covers(config.host);
  health.targets.push_back({ref.target->id, config.name, trusted ? "trusted" : "untrusted", config.bundle});
  // Without a certificate there is nothing to trust, and that is a problem of its own.
  if (chain && !trusted && !ref.writable) {
    health.problems.push_back(out_of_reach(ref, spec).finding());
  } else if (chain && (!trusted || !config.defect.empty())) {
    const std::string what = trusted ? "holds " + config.defect : "does not trust the certificate";
    health.problems.push_back({bundle_problem(config, state).value_or(reason::name_missing),
                               fmt::format("{} {}; `refresh` repairs it", describe(ref), what)});
  }
  for (const Finding& warning : config.warnings) health.warnings.push_back(warning.about(describe(ref)));
}

void assess_targets(const State& state, const Spec& spec, Health& health) {
  const std::vector<ClientConfigRef> ours = our_client_configs(state, spec);
  if (spec.scope == Scope::secret) {
    for (const Error& unreadable : unreadable_targets(state, spec))
      health.problems.push_back(unreadable.finding());
  }
  auto ref = ours.begin();
  for (const Target& target : state.targets) {
    const bool has_ours = ref != ours.end() && ref->target == &target;
    for (; ref != ours.end() && ref->target == &target; ++ref)
      assess_client_config(*ref, state, spec, health);
    if (has_ours || target.origin == Origin::selected) continue;
    const bool named = target.origin == Origin::named;
    const std::string_view trust = target.presence == Presence::absent             ? "missing"
                                   : target.presence == Presence::present && named ? "misdirected"
                                                                                   : "skipped";
    health.targets.push_back({target.id, {}, trust, {}});
  }
  for (const Target& target : state.targets) {
    if (target.error) health.problems.push_back({reason::target_failed, target.error->what()});
  }
  for (const std::string& absent : missing(state, spec)) {
    (spec.targets.ignore_missing ? health.warnings : health.problems)
        .push_back({reason::target_missing, absent + " is missing"});
  }
  for (const Error& complaint : misdirected(state, spec)) health.problems.push_back(complaint.finding());
}

void assess_workloads(const State& state, const Spec& spec, Health& health) {
  if (!state.pods || !state.stored.current.chain) return;
  for (const WorkloadState& workload : state.pods->workloads) {
    if (workload.unreadable) continue;
    const auto error = why_not_restart(workload, state, spec);
    const PodRefs outdated = error ? outdated_pods(workload, state, spec) : PodRefs();
    if (outdated.empty()) continue;
    const auto end = served_until(*outdated.front(), state, spec);
    const std::string subject = fmt::format("{} may serve an older certificate{}", outdated.front()->name,
                                            end ? ", which ends at " + format_time(*end) : "");
    (pods_to_replace(workload, state, spec).empty() ? health.warnings : health.problems)
        .push_back(error->finding().about(subject));
  }
}

void assess_cas(const State& state, const Spec& spec, Health& health) {
  const SecretState& stored = state.stored;
  pki::Bundle all = stored.ca_bundle;
  for (const TargetHealth& target : health.targets) all = pki::merged(std::move(all), target.bundle);
  for (const pki::Certificate& certificate : all) {
    const auto signs = [&](const pki::ParsedKeyPair& pair) {
      return pair.chain && pair.chain->trusted_until({certificate}, state.now);
    };
    const std::string_view role = signs(stored.current)                          ? "current"
                                  : signs(stored.next)                           ? "staged"
                                  : pki::contains(stored.ca_bundle, certificate) ? "older"
                                                                                 : "foreign";
    health.cas.push_back({certificate, role});
  }
  std::ranges::move(unrecorded_warnings(state, spec), std::back_inserter(health.warnings));
}

}  // namespace

Health assess(const State& state, const Spec& spec) {
  reject_off_limits(state, spec);
  if (state.stored.unreadable_record) throw *state.stored.unreadable_record;
  for (const Target& target : state.targets) {
    if (target.error && target.client_configs.empty()) throw *target.error;
  }
  Health health;
  assess_store(state, spec, health);
  assess_targets(state, spec, health);
  assess_workloads(state, spec, health);
  assess_cas(state, spec, health);
  for (Finding& warning : warnings(state, spec)) health.warnings.push_back(std::move(warning));
  if (const auto warning = earlier_key_warning(state, spec)) health.warnings.push_back(*warning);
  return health;
}

std::optional<std::string> served_problem(const pki::Chain& chain, const State& state, const Spec& spec) {
  const std::string end = format_time(end_of(chain, state));
  if (chain.leaf().validity().end < state.now) return "its certificate expired at " + end;
  const std::vector<ClientConfigRef> ours = our_client_configs(state, spec);
  for (const ClientConfigRef& ref : ours) {
    if (!chain.trusted_until(ref.config->bundle, state.now))
      return "its certificate is not trusted by " + describe(ref);
    if (!chain.leaf().covers(ref.config->host)) return "its certificate lacks the name " + ref.config->host;
  }
  if (ours.empty() && !chain.trusted_until(state.stored.ca_bundle, state.now)) {
    return "its certificate is not trusted by the stored CAs";
  }
  if (is_near_end(chain, state, spec)) return "its certificate is near its end, at " + end;
  return std::nullopt;
}

}  // namespace webhook_init::rotation
