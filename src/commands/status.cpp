#include <algorithm>

#include "adapters/targets/all_bundles.hpp"
#include "commands/flags/spec_flags.hpp"
#include "commands/flags/values.hpp"
#include "commands/installation.hpp"
#include "commands/load_spec.hpp"
#include "commands/status_report.hpp"
#include "commands/survey_reports.hpp"
#include "rotation/object_ownership.hpp"
#include "rotation/reach.hpp"
#include "rotation/reconcile.hpp"

namespace webhook_init::commands {
namespace {

constexpr Duration longest_probe = std::chrono::seconds(10);

Probe probe(const std::string& address, const rotation::State& state, const rotation::Spec& spec,
            http::Network& network, Deadline& deadline) {
  try {
    const std::string pem = network.presented_chain(address, spec.server_name(), longest_probe,
                                                    std::min(longest_probe, deadline.remaining()));
    const pki::Bundle presented = pki::parse_bundle(pem).certificates;
    if (presented.empty()) throw Error(reason::connection_failed, "it presents no certificate");
    const pki::Chain chain(presented);
    const auto problem = rotation::served_problem(chain, state, spec);
    return {address, chain, problem ? *problem + "; restart its pod" : ""};
  } catch (const Error& error) {
    return {address, std::nullopt, error.what()};
  }
}

FlagGroups status_flags() {
  FlagGroups groups = spec_flags();
  groups.insert(groups.begin(), {"Options",
                                 {
                                     {"--output", "FORMAT", "text or json", "text"},
                                     {"--probe", "HOST:PORT,...", "Also check what a live server presents"},
                                     {"--all", "", "Audit every caBundle in the cluster, whoever manages it"},
                                 }});
  return groups;
}

Words probe_addresses(const Flags& flags) {
  Words addresses = items(flags, "--probe");
  for (const std::string& address : addresses) host_and_port("--probe", address);
  return addresses;
}

rotation::Spec status_spec(const Flags& flags, const StringMap& environment) {
  rotation::Spec spec = load_spec(flags, environment, {.mode = rotation::Mode::status, .surveys = true});
  const bool surveys = spec.scope == rotation::Scope::ns;
  require(!flags.is_on("--all") || surveys,
          "--all covers the whole cluster, so it takes no Service, Secret, directory or target");
  require(!flags.has("--probe") || !surveys, "--probe needs one installation: give --secret or --service");
  if (flags.is_on("--all")) spec.scope = rotation::Scope::cluster;
  // So that `rbac` refuses what `status` would.
  is_json(flags, "--output");
  probe_addresses(flags);
  // It shows the cluster as it is, not as `run` would make it.
  spec.targets.applied.clear();
  spec.targets.applied_order.clear();
  spec.targets.conversion.reset();
  return spec;
}

/// With the recorded names and targets that are in use, which the policies must cover too.
rotation::Spec as_installed(rotation::Spec spec, const rotation::State& state) {
  const rotation::TargetIds targets = rotation::our_targets(state, spec);
  spec.certificate.names = rotation::served_names(state, spec);
  spec.targets.named.insert(targets.begin(), targets.end());
  return spec;
}

/// As a scheduled `refresh` would see them.
rotation::Spec with_recorded_workloads(rotation::Spec spec, const rotation::State& state) {
  const std::set<rotation::Workload>& workloads = state.stored.record.workloads;
  spec.restart.assign(workloads.begin(), workloads.end());
  spec.restart_if_needed = true;
  return spec;
}

json::value installation_report(const rotation::Spec& given, const Invocation& invocation,
                                ApiConnection& connection) {
  const rotation::Spec spec = complete_spec(given, connection);
  Installation installation(spec, connection);
  rotation::Ports ports = installation.ports();
  rotation::State state = rotation::observe_all(ports, spec);

  const rotation::Spec scheduled = with_recorded_workloads(spec, state);
  if (scheduled.restarts()) {
    adapters::Pods pods(installation.client(), connection.network(), scheduled, secret_of_run);
    rotation::observe_pods(pods, scheduled, state);
  }
  rotation::Health health = rotation::assess(state, scheduled);
  if (spec.secret)
    std::ranges::move(installation.lint_other_webhooks(state), std::back_inserter(health.warnings));
  if (const auto warning = installation.clock_warning()) health.warnings.push_back(*warning);
  std::vector<Probe> probes;
  for (const std::string& address : probe_addresses(invocation.flags)) {
    probes.push_back(probe(address, state, spec, invocation.machine.network, invocation.deadline));
    if (probes.back().problem.empty()) continue;
    health.problems.push_back(
        {reason::probe_failed, fmt::format("the server at {}: {}", address, probes.back().problem)});
  }
  std::vector<adapters::InstalledPolicy> policies;
  if (spec.needs_cluster())
    policies = adapters::read_policies(installation.client(), as_installed(spec, state));
  return report(state, spec, health, probes, policies);
}

json::value namespace_report(const rotation::Spec& spec, const Invocation& invocation,
                             ApiConnection& connection) {
  std::set<std::string> names;
  connection.client().list({kube::secrets, spec.ns, {}}, {}, [&](const json::value& secret) {
    if (rotation::holds_an_installation(secret)) names.insert(string_at(secret, "/metadata/name"));
  });
  // A list succeeds even in a namespace that does not exist, so a typo would pass for a healthy one.
  if (names.empty() &&
      connection.client().read(kube::get({kube::namespaces, {}, spec.ns})).result == kube::Result::absent)
    throw Error(reason::suspicious_flag, "the namespace {} does not exist", spec.ns)
        .with_remedy("Check --namespace");
  json::array installations;
  for (const std::string& name : names) {
    const rotation::Spec one{.mode = spec.mode,
                             .scope = rotation::Scope::secret,
                             .ns = spec.ns,
                             .secret = rotation::SecretSpec{{spec.ns, name}}};
    try {
      installations.push_back(installation_report(one, invocation, connection));
    } catch (const TimedOut&) {
      throw;
    } catch (const Error& error) {
      installations.push_back(failed_report(one, {reason::secret_unusable, error.what()}));
    }
  }
  return survey_report(spec.ns, std::move(installations));
}

Result status(const Invocation& invocation) {
  const rotation::Spec spec = status_spec(invocation.flags, invocation.machine.environment);
  ApiConnection connection = connection_for(invocation, spec);
  const auto result = [&](const json::value& report, std::string (*to_text)(const json::value&)) -> Result {
    return {is_json(invocation.flags, "--output") ? json::serialize(report) + '\n' : to_text(report),
            flag_at(report, "/ok") ? Exit::done : Exit::needs_attention};
  };
  if (spec.scope == rotation::Scope::ns)
    return result(namespace_report(spec, invocation, connection), survey_as_text);
  if (spec.scope != rotation::Scope::cluster)
    return result(installation_report(spec, invocation, connection), as_text);
  const std::vector<rotation::AuditedBundle> bundles = adapters::audit_all_bundles(connection.client());
  return result(audit_report(bundles, connection.now()), audit_as_text);
}

}  // namespace

Command status_command() {
  return {.usage = {"status", "Show what is stored, who trusts it and when it expires.",
                    "webhook-init status --service webhook --validating webhook"},
          .flags = status_flags,
          .execute = status,
          .spec = status_spec};
}

}  // namespace webhook_init::commands
