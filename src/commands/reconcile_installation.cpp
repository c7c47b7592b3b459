#include "commands/reconcile_installation.hpp"

#include "adapters/events/event_recorder.hpp"
#include "adapters/issuers/replaced_certificate.hpp"
#include "adapters/pods/pods.hpp"
#include "adapters/targets/exposure.hpp"
#include "base/log.hpp"
#include "commands/flags/process_flags.hpp"
#include "commands/installation.hpp"
#include "commands/load_spec.hpp"
#include "commands/outcome_report.hpp"
#include "kube/access_review.hpp"
#include "manifests/object_refs.hpp"
#include "manifests/roles.hpp"
#include "rotation/annotations.hpp"
#include "rotation/ownership.hpp"
#include "rotation/reconcile.hpp"
#include "rotation/requests.hpp"
#include "rotation/step.hpp"

namespace webhook_init::commands {
namespace {

/// A revocation that stops half-way has renewed, and has left the leaked key trusted.
void require_permissions(kube::Client& client, rotation::Spec spec, const rotation::State& state) {
  spec.targets.named.merge(rotation::our_targets(state, spec));
  std::vector<kube::Permission> needed = manifests::permissions(spec, "refresh");
  // Events are optional, and so is creating what exists.
  std::erase_if(needed, [&](const kube::Permission& permission) {
    const bool is_secret = permission.object.resource.plural == kube::secrets.plural;
    return permission.verb == "create" && !(is_secret && state.stored.resource_version.empty());
  });
  const std::vector<std::string> missing = kube::missing_rules(client, needed);
  if (missing.empty()) return;
  throw Error(
      reason::input_invalid,
      "nothing is renewed or revoked, because RBAC lacks {} that --revoke needs: in {}. `webhook-init rbac` "
      "prints them all",
      counted(missing.size(), "rule"), join(missing, "; in "));
}

std::optional<WriteError> prepare(Installation& installation, const rotation::Spec& spec,
                                  const rotation::State& state) {
  if (!spec.needs_cluster()) return std::nullopt;
  if (spec.revoke && !spec.dry_run) require_permissions(installation.client(), spec, state);
  if (auto write_error = installation.targets().server_dry_run(state.targets)) return write_error;
  adapters::Pods(installation.client(), spec).check(state);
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

bool roll_out(Installation& installation, const rotation::Spec& spec, const rotation::State& state,
              const rotation::Stamp& stamp) {
  installation.write_files(state.stored);
  if (!spec.touch_pods.empty()) adapters::Pods(installation.client(), spec).touch(spec.touch_pods, stamp);
  return spec.restart.empty() || adapters::Pods(installation.client(), spec).restart(state, stamp);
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
  ports.prepare = [&](const rotation::State& state, const rotation::Spec& effective) {
    return prepare(installation, effective, state);
  };
  ports.roll_out = [&](const rotation::State& state, const rotation::Spec& effective,
                       const rotation::Stamp& stamp) {
    return roll_out(installation, effective, state, stamp);
  };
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

  if (spec.revoke && outcome.replaced && outcome.replaced->trusted_until(state.stored.ca_bundle, state.now)) {
    throw Error(
        reason::input_invalid,
        "the old certificate still verifies until {}, as the CA that signed it signs the new one too. To "
        "revoke it, replace that CA and run this again",
        format_time(outcome.replaced->leaf().validity().end));
  }
  if (outcome.spec.revoke && rotation::needs_another_ca(state)) {
    throw Error(
        reason::input_invalid,
        "the revocation cannot finish, as the CA that signed the old certificate signs the new one too. "
        "Replace that CA and run this again, or give up by removing the annotation {} from {}",
        annotations::revocation_requested, spec.store_name());
  }
}

/// On a connection of their own, since the run may have failed by reaching its deadline.
void send_events(const adapters::EventRecorder& events, const rotation::Spec& spec,
                 const Invocation& invocation, Time now) {
  if (!events.has_events() || !spec.secret || spec.dry_run) return;
  const Machine& machine = invocation.machine;
  Deadline deadline(machine.clock, std::chrono::seconds(1));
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
  const rotation::Spec spec = complete_spec(given, invocation.flags, connection);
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
