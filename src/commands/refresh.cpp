#include "commands/flags/spec_flags.hpp"
#include "commands/flags/values.hpp"
#include "commands/load_spec.hpp"
#include "commands/reconcile_installation.hpp"
#include "kube/resource.hpp"
#include "rotation/reach.hpp"

namespace webhook_init::commands {
namespace {

FlagGroups refresh_flags() {
  FlagGroups groups = spec_flags();
  groups.insert(
      groups.begin(),
      {"Options",
       {
           {"--force", "", "Renew now, with a new key"},
           {"--request-id", "ID", "Make --force happen only once for this ID, however often it is retried"},
           {"--restart", "KIND/NAME,...", "Roll a deployment, statefulset or daemonset"},
           {"--workload", "KIND/NAME,...", "Roll it only if its pods keep a certificate that nears its end"},
           {"--touch-pods", "SELECTOR", "Make the kubelet update pods that mount the Secret now"},
           {"--revoke", "", "Last of all, remove the older CAs, once no pod needs them"},
           {"--cut-off-pods", "", "With --revoke, in an emergency: remove them even if pods need them"},
           {"--forget", "KIND/NAME,...",
            "Take a service, host, target or workload out of the Secret's record"},
       }});
  return groups;
}

std::optional<rotation::Workload> workload_named(const std::string& kind, const std::string& name) {
  for (const auto& [resource, abbreviation] :
       {std::pair(kube::deployments, "deploy"), {kube::stateful_sets, "sts"}, {kube::daemon_sets, "ds"}}) {
    if (kind == lower(resource.kind) || kind == abbreviation) return {{std::string(resource.kind), name}};
  }
  return std::nullopt;
}

rotation::Workload parse_workload(std::string_view flag, const std::string& item) {
  const auto [kind, name] = kind_and_name(flag, item);
  if (const auto workload = workload_named(kind, name)) return *workload;
  throw UsageError("{} takes deployment/NAME, statefulset/NAME or daemonset/NAME, not {}", flag, item);
}

/// Returns whether another flag asks for the same thing.
bool add_forgotten(const std::string& item, rotation::Spec& spec) {
  rotation::ForgetSpec& forget = spec.forget;
  if (item == "selector") {
    forget.selector = true;
    return !spec.targets.selector.empty();
  }
  if (item.starts_with("host/")) {
    forget.hosts.push_back(host_name("--forget", item.substr(item.find('/') + 1)));
    return rotation::is_requested(forget.hosts.back(), spec);
  }
  const auto [kind, name] = kind_and_name("--forget", item);
  if (kind == "service" || kind == "svc") {
    forget.services.push_back(short_name("--forget", name));
    return rotation::is_requested(fmt::format("{}.{}.svc", name, spec.ns), spec);
  }
  if (const auto workload = workload_named(kind, name)) {
    forget.workloads.insert(*workload);
    return std::ranges::count(spec.restart, *workload) > 0;
  }
  for (const rotation::TargetKind& row : rotation::target_kinds) {
    if (kind != row.flag && kind != lower(row.name)) continue;
    forget.targets.insert({row.kind, name});
    return spec.targets.named.contains({row.kind, name});
  }
  throw UsageError(
      "--forget takes service/NAME, host/NAME, a target such as validating/NAME, a workload such as "
      "deployment/NAME, or selector, not {}",
      item);
}

rotation::Spec refresh_spec(const Flags& flags, const StringMap& environment) {
  rotation::Spec spec = load_spec(flags, environment, {.mode = rotation::Mode::refresh, .applies = true});
  spec.force = flags.is_on("--force");
  spec.request_id = flags.value("--request-id");
  require(spec.request_id.empty() || spec.secret, "--request-id needs a Secret to remember it");
  // Kubernetes leaves $(NAME) as it is if there is no such variable, and every later Job would then do
  // nothing.
  require(spec.request_id.find("$(") == std::string::npos,
          "--request-id holds an unexpanded $(NAME); define that variable in the container's env");
  spec.revoke = flags.is_on("--revoke");
  require(spec.we_issue() || !spec.force,
          "--force cannot renew what this --issuer issues: renew it there, then run `refresh --restart`");
  spec.restart_if_needed = !flags.has("--restart") && flags.has("--workload");
  // With both, as when someone adds --restart to a CronJob's flags, all are restarted at once.
  for (const std::string_view flag : {"--restart", "--workload"}) {
    for (const std::string& item : items(flags, flag)) {
      const rotation::Workload workload = parse_workload(flag, item);
      if (std::ranges::count(spec.restart, workload) == 0) spec.restart.push_back(workload);
    }
  }
  require(spec.secret || (!spec.restarts() && !flags.has("--touch-pods")),
          "--restart, --workload and --touch-pods need a Secret");
  spec.touch_pods = selector("--touch-pods", flags.list("--touch-pods"));
  spec.cut_off_pods = flags.is_on("--cut-off-pods");
  require(spec.revoke || !spec.cut_off_pods, "--cut-off-pods needs --revoke");
  require(spec.storage() == rotation::Storage::secret || !flags.has("--forget"),
          "--forget needs a Secret that webhook-init writes, as no other has a record");
  for (const std::string& item : items(flags, "--forget")) {
    if (add_forgotten(item, spec))
      throw UsageError("another flag asks for what --forget {} drops; give only one", item);
  }
  return spec;
}

Result refresh(const Invocation& invocation) {
  reconcile_installation(refresh_spec(invocation.flags, invocation.machine.environment), invocation);
  return {};
}

}  // namespace

Command refresh_command() {
  return {.usage = {"refresh", "In a Job: do the same, and fail if a renewal cannot be finished.",
                    "webhook-init refresh --service webhook --validating webhook --force"},
          .flags = refresh_flags,
          .execute = refresh,
          .spec = refresh_spec};
}

}  // namespace webhook_init::commands
