#include "rotation/preflight.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "rotation/object_ownership.hpp"
#include "rotation/reach.hpp"
#include "rotation/requests.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

bool is_excused(const Target& target, const State& state, const Spec& spec) {
  return spec.is_run() && is_emptied(target, state.stored);
}

bool matches_wildcard(const std::string& host, const Spec& spec) {
  const std::size_t dot = host.find('.');
  return dot != std::string::npos && std::ranges::count(spec.certificate.names, '*' + host.substr(dot)) > 0;
}

std::string unmatched_selector(const State& state, const Spec& spec) {
  constexpr std::size_t most_shown = 5;
  std::vector<std::string> addresses;
  for (const Target& target : state.targets) {
    for (const ClientConfig& config : target.client_configs) {
      if (target.labelled && addresses.size() < most_shown) pki::add_names(addresses, {config.address});
    }
  }
  std::string text = "a target of ours with the labels " + spec.targets.selector;
  if (addresses.empty()) return text;
  return fmt::format(
      "{} (those that have them point at {}, and we serve {}; check --service and --namespace)", text,
      join(addresses), join(spec.certificate.essential_names));
}

std::string revoke_command(const Spec& spec) {
  return fmt::format("`webhook-init refresh --namespace {} --secret {} --revoke --restart KIND/NAME`",
                     spec.secret->id.ns, spec.secret->id.name);
}

std::vector<Finding> revocation_warnings(const State& state, const Spec& spec) {
  if (!spec.secret || spec.revoke || spec.mode == Mode::status) return {};
  std::vector<Finding> found = spec.is_run() ? revoked_in_bundles(state, spec) : std::vector<Finding>();
  if (is_revocation_pending(state.stored.record.revocation_request, state, spec)) {
    found.push_back(
        {reason::revocation_unfinished, fmt::format("{}: a revocation is unfinished; {} finishes it",
                                                    spec.store_name(), revoke_command(spec))});
  }
  return found;
}

/// What --forget gives up on, although it may still depend on us.
std::vector<Finding> forget_warnings(const State& state, const Spec& spec) {
  if (spec.forget.targets.empty() && spec.forget.services.empty() && spec.forget.hosts.empty()) return {};
  Spec remembering = spec;
  remembering.forget = {};
  const ClientConfigRefs kept = our_client_configs(state, spec);
  std::vector<Finding> found;
  for (const ClientConfigRef& ref : our_client_configs(state, remembering)) {
    if (std::ranges::count(kept, ref.config, &ClientConfigRef::config) > 0) continue;
    found.push_back({reason::target_forgotten,
                     fmt::format("{} still calls {}, and renewals now leave it out. If that server uses {}, "
                                 "run `refresh` with flags that name both again",
                                 describe(ref), ref.config->address, spec.store_name())});
  }
  return found;
}

}  // namespace

bool is_emptied(const Target& target, const SecretState& stored) {
  return target.presence == Presence::present && target.client_configs.empty() &&
         stored.record.targets.contains(target.id);
}

std::vector<Error> misdirected(const State& state, const Spec& spec) {
  const TargetIds ours = our_targets(state, spec);
  std::vector<Error> complaints;
  for (const Target& target : state.targets) {
    if (target.origin != Origin::named || target.presence != Presence::present || ours.contains(target.id) ||
        is_excused(target, state, spec)) {
      continue;
    }
    std::vector<std::string> addresses;
    for (const ClientConfig& config : target.client_configs) pki::add_names(addresses, {config.address});
    complaints.push_back(
        Error(reason::target_misdirected, "{} does not call us: it points at {}, and we serve {}",
              describe(target.id), addresses.empty() ? "nothing" : join(addresses),
              join(spec.certificate.essential_names))
            .with_remedy("Correct the object, or --service, --namespace or --host{}",
                         target.id.kind == Kind::crd ? ", or pass --set-conversion to point it at us" : ""));
  }
  return complaints;
}

std::vector<Error> unreadable_targets(const State& state, const Spec& spec) {
  std::vector<Error> found;
  for (const Target& target : state.targets) {
    if (target.presence != Presence::forbidden || target.error || is_forgotten(target, state, spec)) continue;
    found.push_back(
        Error(reason::target_forbidden,
              "this account may not read {}, which {} records, so it gets no new CA", describe(target.id),
              spec.store_name())
            .with_remedy(
                "If it still calls us, grant get and patch on it. If not, run `refresh --forget {}/{}`",
                target_kind(target.id.kind).flag, target.id.name));
  }
  return found;
}

void reject_bad_targets(const State& state, const Spec& spec, const pki::Names& earlier_names) {
  for (const Target& target : state.targets) {
    if (target.error) throw *target.error;
    if (const ClientConfig* config = first_foreign_overwritten(target, earlier_names)) {
      throw Error(reason::not_owned, "{}: it belongs to {}, so it is left alone", describe(target.id),
                  config->address)
          .with_remedy(
              "Give ours another name with --name-prefix, or add --host {} once if that was your own address",
              config->host);
    }
  }
  if (const auto complaints = misdirected(state, spec); !complaints.empty()) throw complaints.front();
  // With --secret alone, the record stands for the flags that would name them.
  if (const auto unreadable = unreadable_targets(state, spec);
      !unreadable.empty() && spec.scope == Scope::secret)
    throw unreadable.front();
}

std::vector<std::string> missing(const State& state, const Spec& spec) {
  const TargetIds ours = spec.targets.selector.empty() ? TargetIds() : our_targets(state, spec);
  std::vector<std::string> absent;
  bool selected = spec.targets.selector.empty();
  for (const Target& target : state.targets) {
    if (target.origin == Origin::named && target.presence == Presence::absent) {
      absent.push_back(describe(target.id));
    }
    selected = selected || (target.labelled && (ours.contains(target.id) || is_excused(target, state, spec)));
  }
  if (!selected) absent.push_back(unmatched_selector(state, spec));
  return absent;
}

std::optional<Finding> earlier_key_warning(const State& state, const Spec& spec) {
  const Record& record = state.stored.record;
  if (!record.revocation_request.empty() || record.revoking || !trusts_earlier_secret(state, spec))
    return std::nullopt;
  return Finding{
      reason::old_key_trusted,
      fmt::format("the key of an earlier {} is still trusted, as pods may still serve it. If that key "
                  "has leaked, run {}",
                  spec.store_name(), revoke_command(spec))};
}

std::vector<Finding> nothing_to_forget(const State& state, const Spec& spec) {
  Record record = state.stored.record;
  pki::add_names(record.names, lost_names(state, spec));
  std::vector<Finding> found;
  const auto check = [&](bool is_recorded, std::string_view kind, const std::string& name) {
    if (is_recorded) return;
    found.push_back(
        {reason::suspicious_flag, fmt::format("--forget {}/{} changes nothing, as {} does not record it",
                                              kind, name, spec.store_name())});
  };
  for (const std::string& service : spec.forget.services)
    check(pki::has_name(record.names, fmt::format("{}.{}.svc", service, spec.ns)), "service", service);
  for (const std::string& host : spec.forget.hosts) check(pki::has_name(record.names, host), "host", host);
  for (const TargetId& id : spec.forget.targets)
    check(record.targets.contains(id), target_kind(id.kind).flag, id.name);
  for (const Workload& id : spec.forget.workloads)
    check(record.workloads.contains(id), lower(id.kind), id.name);
  return found;
}

std::vector<Finding> warnings(const State& state, const Spec& spec) {
  std::vector<Finding> found = state.stored.warnings;
  for (Finding& warning : found) warning = warning.about(spec.store_name());
  for (const std::string& text : spec.mode == Mode::status ? state.stored.record.warnings : spec.warnings)
    found.push_back({reason::conversion_warning, "`convert` warned: " + text});
  std::ranges::move(revocation_warnings(state, spec), std::back_inserter(found));
  std::ranges::move(forget_warnings(state, spec), std::back_inserter(found));
  if (spec.scope == Scope::flags) {
    for (const Error& unreadable : unreadable_targets(state, spec)) found.push_back(unreadable.finding());
  }
  if (spec.scope == Scope::secret && state.targets.empty() && unread(state).empty() && !spec.revoke &&
      state.stored.record.profile == pki::Profile()) {
    found.push_back(
        {reason::no_targets, spec.store_name() +
                                 " lists no target, so no caBundle is checked or repaired. If one should "
                                 "trust it, name it with --validating, --mutating, --crd or --apiservice"});
  }
  const pki::Names served = served_names(state, spec);
  for (const Target& target : state.targets) {
    if (is_emptied(target, state.stored) && (spec.is_run() || target.origin != Origin::named)) {
      found.push_back(
          {reason::target_empty,
           describe(target.id) +
               " has no webhooks any more. Once they are back, run `refresh` to fill their caBundle"});
    }
    for (const ClientConfig& config : target.client_configs) {
      if (!matches_wildcard(config.host, spec) || std::ranges::count(served, config.host) > 0) continue;
      found.push_back(
          {reason::wildcard_only,
           fmt::format(
               "{} gets no caBundle, though a wildcard in --host covers {}. If this webhook serves it, "
               "name it with --service or --host",
               describe(ClientConfigRef{&target, &config}), config.host)});
    }
  }
  return found;
}

}  // namespace webhook_init::rotation
