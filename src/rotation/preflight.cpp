#include "rotation/preflight.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "rotation/known_targets.hpp"
#include "rotation/ownership.hpp"
#include "rotation/requests.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::rotation {
namespace {

constexpr std::string_view other_ways =
    "Name another Secret with --secret, use this one as it is with --issuer external, or take it over with "
    "--adopt, after which its key is replaced and lost";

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

}  // namespace

void reject_off_limits(const State& state, const Spec& spec) {
  const SecretOwnership found = secret_ownership(state, spec);
  if (!found.forbids_any_use()) return;
  throw Error(reason::input_invalid, "{}: {}, so it is never written. {}", spec.store_name(), found.evidence,
              found.ownership == Ownership::newer_format ? "Use the release that wrote it" : other_ways);
}

void reject_strangers_secret(const State& state, const Spec& spec) {
  const std::string evidence = why_not_for_cert_manager(state, spec);
  if (evidence.empty()) return;
  throw Error(
      reason::input_invalid,
      "{}: {}, and cert-manager would replace its key. Name another Secret with --secret, or use this one as "
      "it is with --issuer external",
      spec.store_name(), evidence);
}

std::optional<std::string> write_obstacle(const State& state, const Spec& spec) {
  if (const auto [ownership, evidence] = secret_ownership(state, spec); ownership != Ownership::ours)
    return fmt::format("the Secret is not ours, so its key is never replaced: {}. {}", evidence, other_ways);
  if (!state.stored.immutable) return std::nullopt;
  return "the Secret is immutable, so nothing can change it. Delete it and run `refresh`, which makes a new "
         "one; running pods stay trusted";
}

std::vector<std::string> misdirected(const State& state, const Spec& spec) {
  const TargetIds ours = our_targets(state, spec);
  std::vector<std::string> complaints;
  for (const Target& target : state.targets) {
    if (target.origin != Origin::named || target.presence != Presence::present || ours.contains(target.id) ||
        is_excused(target, state, spec)) {
      continue;
    }
    std::vector<std::string> addresses;
    for (const ClientConfig& config : target.client_configs) pki::add_names(addresses, {config.address});
    complaints.push_back(fmt::format(
        "{} does not call us: it points at {}, and we serve {}. Correct the object, or --service, "
        "--namespace or --host{}",
        describe(target.id), addresses.empty() ? "nothing" : join(addresses),
        join(spec.certificate.essential_names),
        target.id.kind == Kind::crd ? ", or pass --set-conversion to point it at us" : ""));
  }
  return complaints;
}

std::vector<Finding> doubtful_targets(const State& state, const Spec& spec) {
  if (spec.scope != Scope::secret) return {};
  const pki::Names served = served_names(state, spec);
  const std::vector<ClientConfigRef> ours = our_client_configs(state, spec);
  std::vector<Finding> found;
  for (const Target& target : state.targets) {
    if (!state.stored.known_targets.contains(target.id)) continue;
    if (target.presence == Presence::forbidden) {
      found.push_back(
          {reason::target_forbidden,
           fmt::format("this account may not read {}, which the Secret lists as a target. Grant get "
                       "and patch on it, or give --service and the targets that are left",
                       describe(target.id))});
    }
    for (const ClientConfig& config : target.client_configs) {
      if (std::ranges::count(served, config.host) == 0 ||
          std::ranges::count(ours, &config, &ClientConfigRef::config) > 0) {
        continue;
      }
      found.push_back(
          {reason::service_in_doubt,
           fmt::format("{} trusts another issuer's CA, and the Secret does not show whether {} has "
                       "moved to that issuer. Give --service for each Service that still uses this "
                       "Secret",
                       describe(ClientConfigRef{&target, &config}), config.address)});
    }
  }
  return found;
}

void reject_bad_targets(const State& state, const Spec& spec, const pki::Names& earlier_names) {
  for (const Target& target : state.targets) {
    if (!target.error.empty()) throw Error(reason::input_invalid, "{}", target.error);
    if (const ClientConfig* config = displaced_stranger(target, earlier_names)) {
      throw Error(
          reason::input_invalid,
          "{}: it belongs to {}, so it is left alone. Give ours another name with --name-prefix, or add "
          "--host {} once if that was your own address",
          describe(target.id), config->address, config->host);
    }
  }
  if (const auto complaints = misdirected(state, spec); !complaints.empty())
    throw Error(reason::input_invalid, "{}", complaints.front());
  if (const auto doubts = doubtful_targets(state, spec); !doubts.empty())
    throw Error(reason::input_invalid, "{}", doubts.front().message);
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

std::vector<Finding> warnings(const State& state, const Spec& spec) {
  std::vector<Finding> found = state.stored.warnings;
  for (Finding& warning : found) warning = warning.about(spec.store_name());
  const std::string finish = fmt::format("`webhook-init refresh {}--restart deployment/NAME`",
                                         spec.secret ? fmt::format("--namespace {} --secret {} --revoke ",
                                                                   spec.secret->id.ns, spec.secret->id.name)
                                                     : "");
  if (!spec.revoke && !state.stored.revoking && state.stored.revocation_request.empty() &&
      !orphaned_cas(state, spec).empty()) {
    found.push_back({reason::old_key_trusted,
                     fmt::format("the key of an earlier {} is still trusted, because deleting or "
                                 "restoring a Secret revokes nothing. If that key has leaked, run {}",
                                 spec.store_name(), finish)});
  }
  if (!spec.revoke && spec.mode != Mode::status && is_revocation_pending(state, spec))
    found.push_back(
        {reason::revocation_unfinished,
         fmt::format("{}: a revocation is unfinished; {} finishes it", spec.store_name(), finish)});
  if (spec.scope == Scope::secret && state.targets.empty() && unread(state).empty()) {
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
