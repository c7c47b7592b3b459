#include "adapters/policies/installed_policies.hpp"
#include "adapters/stores/provenance.hpp"
#include "adapters/stores/secret_format.hpp"
#include "adapters/targets/cluster_targets.hpp"
#include "base/log.hpp"
#include "commands/api_connection.hpp"
#include "commands/command.hpp"
#include "commands/flags/spec_flags.hpp"
#include "commands/load_spec.hpp"
#include "kube/apply.hpp"
#include "manifests/object_refs.hpp"
#include "rotation/migration.hpp"
#include "rotation/object_ownership.hpp"
#include "rotation/reach.hpp"

namespace webhook_init::commands {
namespace {

class Uninstaller {
 public:
  Uninstaller(const rotation::Spec& spec, kube::Client& client) : spec_(spec), client_(client) {}

  void run() {
    for (const rotation::TargetId& id : manifests::removable_configurations(spec_)) remove_configuration(id);
    if (!failures_.empty()) {
      throw Error(reason::request_refused,
                  "{}. What serves a configuration stays until it is gone; fix this and run again",
                  join(failures_, "; "));
    }
    attempt([&] { warn_of_callers(); });
    for (const kube::ObjectRef& object : manifests::removable_objects(spec_))
      attempt([&] { remove_object(object); });
    attempt([&] { remove_policies(); });
    // A run that was under way may have created a configuration again, and has not seen its Service go.
    for (const rotation::TargetId& id : spec_.targets.applied_order) {
      attempt([&] {
        if (deleted_.contains(id) && !client_.dry_run() && client_.find(manifests::object_of(id)))
          remove_configuration(id);
      });
    }
    if (!failures_.empty())
      throw Error(reason::request_refused, "{}. Fix this and run again", join(failures_, "; "));
  }

 private:
  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      failures_.emplace_back(error.what());
    }
  }

  void remove_object(const kube::ObjectRef& object) {
    kube::remove(client_, object, [&](const json::value& live) {
      return object.resource.kind == kube::secrets.kind
                 ? rotation::why_not_uninstall_secret(live, adapters::provenance_of(live), spec_)
                 : rotation::why_not_uninstall(live, json::object(), spec_);
    });
  }

  void remove_policies() {
    bool unreadable = false;
    for (const adapters::InstalledPolicy& found : adapters::read_policies(client_, spec_)) {
      unreadable = unreadable || found.state == "unknown";
      if (found.has_binding) attempt([&] { remove_object(found.ref.binding); });
      if (found.has_policy) attempt([&] { remove_object(found.ref.policy); });
    }
    if (unreadable)
      log::info(
          "this account may not read admission policies, so any that `webhook-init policies` printed are "
          "left");
  }

  void remove_configuration(const rotation::TargetId& id) {
    const auto file = spec_.targets.applied.find(id);
    const json::value wanted = file == spec_.targets.applied.end() ? json::object() : file->second;
    deleted_.insert(id);
    attempt([&] {
      kube::remove(client_, manifests::object_of(id), [&](const json::value& live) {
        std::string why = rotation::why_not_uninstall(live, wanted, spec_);
        if (!why.empty()) deleted_.erase(id);
        if (!why.empty() && rotation::foreign_client_configs(live, wanted, spec_).empty()) spared_.insert(id);
        return why;
      });
    });
  }

  rotation::SecretState read_secret() {
    if (spec_.storage() != rotation::Storage::secret) return {};
    // If it cannot be read, its deletion will say so.
    const kube::Response response = client_.read(kube::get(manifests::secret_ref(spec_.secret->id)));
    if (response.result != kube::Result::ok) return {};
    return adapters::contents_of(response.body, {.id = spec_.secret->id}).stored;
  }

  void warn_of_callers() {
    rotation::Spec remaining{.targets = {.named = spec_.targets.named, .selector = spec_.targets.selector}};
    rotation::State state{.stored = read_secret(), .now = client_.now()};
    state.stored.record = rotation::record_of(state, spec_);
    rotation::TargetIds others = state.stored.record.targets;
    for (const rotation::TargetId& id : manifests::removable_configurations(spec_)) {
      remaining.targets.named.erase(id);
      others.erase(id);
    }
    others.merge(spared_);
    state.targets = adapters::Targets(client_, remaining).read(others);
    for (const rotation::Target& target : state.targets) {
      if (target.error) failures_.emplace_back(target.error->what());
      if (target.error || target.presence != rotation::Presence::forbidden) continue;
      log::warning(reason::target_left_behind,
                   "{} is recorded as calling us, and this account may not read it; check that it is gone",
                   describe(target.id));
    }
    for (const rotation::ClientConfigRef& ref : rotation::our_client_configs(state, spec_)) {
      log::warning(reason::target_left_behind, "{} still points at {}, and will fail once that is gone; {}",
                   describe(ref), ref.config->address,
                   ref.target->id.kind == rotation::Kind::crd
                       ? "set its conversion strategy to None, or delete it"
                       : "delete it too");
    }
  }

  const rotation::Spec& spec_;
  kube::Client& client_;
  std::vector<std::string> failures_;
  /// Configurations that call us, and that are not ours to delete.
  rotation::TargetIds spared_;
  /// Configurations that are gone, by our hand or not.
  rotation::TargetIds deleted_;
};

rotation::Spec uninstall_spec(const Flags& flags, const StringMap& environment) {
  return load_spec(flags, environment, {.has_certificate = false});
}

Result uninstall(const Invocation& invocation) {
  const rotation::Spec spec = uninstall_spec(invocation.flags, invocation.machine.environment);
  if (!spec.needs_cluster()) {
    log::info("these flags put nothing into a cluster, so nothing is deleted");
    return {};
  }
  ApiConnection connection = connection_for(invocation, spec);
  Uninstaller(spec, connection.client()).run();
  return {};
}

}  // namespace

Command uninstall_command() {
  return {.usage = {"uninstall", "Delete what `run` created, given the same flags.",
                    "webhook-init uninstall --service webhook --validating webhook"},
          .flags = spec_flags,
          .execute = uninstall,
          .spec = uninstall_spec};
}

}  // namespace webhook_init::commands
