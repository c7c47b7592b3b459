#include "commands/reconcile_installation.hpp"

#include "adapters/events/event_recorder.hpp"
#include "adapters/issuers/replaced_certificate.hpp"
#include "adapters/targets/exposure.hpp"
#include "base/log.hpp"
#include "commands/flags/process_flags.hpp"
#include "commands/installation.hpp"
#include "commands/load_spec.hpp"
#include "commands/outcome_report.hpp"
#include "kube/access_review.hpp"
#include "manifests/object_refs.hpp"
#include "manifests/roles.hpp"
#include "rotation/object_ownership.hpp"
#include "rotation/ownership.hpp"
#include "rotation/reach.hpp"
#include "rotation/reconcile.hpp"

namespace webhook_init::commands {
namespace {

/// A revocation that stops half-way has renewed, and has left the leaked key trusted.
void require_permissions(kube::Client& client, const rotation::Spec& spec, const rotation::State& state) {
  std::vector<kube::Permission> needed = manifests::permissions(spec, "refresh");
  std::erase_if(needed, [&](const kube::Permission& permission) {
    const std::string_view resource = permission.object.resource.plural;
    const bool is_proof =
        permission.verb == "list" && (resource == kube::pods.plural || resource == kube::services.plural);
    const bool is_absent = resource == kube::secrets.plural ? state.stored.resource_version.empty()
                                                            : resource == kube::config_maps.plural &&
                                                                  state.revocations.resource_version.empty();
    const bool is_optional = resource == kube::namespaces.plural || permission.verb == "run";
    // Events are optional too, and so is creating what exists.
    return is_optional || (permission.verb == "create" && !is_absent) ||
           (is_proof && spec.cut_off_pods && spec.touch_pods.empty());
  });
  rotation::TargetIds unnamed;
  for (const rotation::ClientConfigRef& ref : rotation::trusting_client_configs(state, spec)) {
    if (!spec.targets.named.contains(ref.target->id) && unnamed.insert(ref.target->id).second)
      needed.push_back({manifests::object_of(ref.target->id), "patch"});
  }
  const std::vector<std::string> missing = kube::missing_rules(client, needed);
  if (missing.empty()) return;
  throw Error(reason::permission_denied,
              "nothing is renewed or revoked, because RBAC lacks {} that --revoke needs: in {}",
              counted(missing.size(), "rule"), join(missing, "; in "))
      .with_remedy("`webhook-init rbac` prints them all, given every target");
}

std::optional<WriteError> prepare(Installation& installation, const rotation::Spec& spec,
                                  const rotation::State& state) {
  if (!spec.needs_cluster()) return std::nullopt;
  if (auto write_error = installation.targets().server_dry_run(state.targets)) return write_error;
  // Before the configurations, which would otherwise call a Service that is not there.
  kube::Client& client = installation.client();
  std::vector<kube::Difference> differences;
  if (spec.expose.service) differences.push_back(adapters::compare_service(client, *spec.expose.service));
  if (spec.expose.network_policy)
    differences.push_back(adapters::compare_network_policy(client, *spec.expose.network_policy));
  for (const kube::Difference& difference : differences) {
    if (auto write_error = kube::apply(client, difference)) return write_error;
  }
  if (rotation::secret_ownership(state, spec).ownership != rotation::Ownership::ours) return std::nullopt;
  return adapters::delete_replaced_certificate(client, spec, state.stored.provenance);
}

void reconcile_and_report(const rotation::Spec& spec, ApiConnection& connection, rotation::Events& events) {
  Installation installation(spec, connection);
  if (spec.expose.service) {
    // An `uninstall` may have deleted the Service since we read it, and a webhook without one stops a
    // cluster.
    installation.targets().on_created = [&] {
      kube::Client& client = installation.client();
      client.retry_on_conflict(
          [&] { return kube::apply(client, adapters::compare_service(client, *spec.expose.service)); });
    };
  }
  if (!spec.targets.awaited_webhooks.empty()) installation.targets().await_webhooks();
  rotation::Ports ports = installation.ports();
  ports.check_permissions = [&](const rotation::State& state, const rotation::Spec& effective) {
    if (spec.needs_cluster() && !spec.dry_run) require_permissions(installation.client(), effective, state);
  };
  ports.prepare = [&](const rotation::State& state) { return prepare(installation, spec, state); };
  ports.events = &events;
  const rotation::Outcome outcome = rotation::reconcile(ports, spec, connection.deadline());
  const rotation::State& state = outcome.state;
  if (const auto warning = installation.clock_warning()) log::warning(*warning);
  report_targets(state, spec);
  installation.write_files(state.stored);
  for (const rotation::TargetId& id : spec.targets.remove) {
    kube::remove(installation.client(), manifests::object_of(id),
                 [&](const json::value& live) { return rotation::why_not_remove(live, spec); });
  }
  if (state.stored.current.chain) report_certificate(*state.stored.current.chain, outcome, outcome.spec);
  report_revocation(outcome);
}

/// On a connection of their own, since the run may have failed by reaching its deadline.
void send_events(const adapters::EventRecorder& events, const rotation::Spec& spec,
                 const Invocation& invocation, Time now) {
  if (!events.has_events() || !spec.secret || spec.dry_run) return;
  const Machine& machine = invocation.machine;
  // A pod may be waiting for `run`.
  Deadline deadline(machine.clock, std::chrono::seconds(spec.is_refresh() ? 5 : 1));
  try {
    ApiConnection connection(auth_options(invocation.flags, machine.environment), machine.network, deadline,
                             false);
    events.send(connection.client(), spec.secret->id, now);
  } catch (const Error& error) {
    log::debug("the Events were not recorded: {}", error.what());
  }
}

}  // namespace

void reconcile_installation(const rotation::Spec& given, const Invocation& invocation) {
  ApiConnection connection = connection_for(invocation, given);
  const rotation::Spec spec = complete_spec(given, connection);
  adapters::EventRecorder events;
  try {
    reconcile_and_report(spec, connection, events);
  } catch (const Error& error) {
    events.record(rotation::EventType::warning, {reason::run_failed, error.what()});
    send_events(events, spec, invocation, connection.now());
    throw;
  }
  send_events(events, spec, invocation, connection.now());
}

}  // namespace webhook_init::commands
