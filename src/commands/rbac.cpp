#include "base/log.hpp"
#include "base/yaml.hpp"
#include "commands/command.hpp"
#include "commands/flags/values.hpp"
#include "manifests/roles.hpp"

namespace webhook_init::commands {
namespace {

FlagGroups rbac_flags() {
  return {{"Options", {{"--service-account", "NAME", "The account to bind, in --namespace"}}}};
}

Result rbac(const Invocation& invocation) {
  const auto& [flags, machine, deadline, subject] = invocation;
  require(flags.has("--service-account"), "rbac needs --service-account NAME");
  const rotation::Spec spec = subject->spec(flags, machine.environment);
  if (spec.scope == rotation::Scope::secret && spec.targets.named.empty() && spec.targets.selector.empty()) {
    log::warning(reason::no_targets,
                 "these rules cover no target, since only the Secret knows them. Name the targets too");
  }
  const std::vector<json::value> documents = manifests::roles(
      {&spec, 1}, subject->usage.name, object_name("--service-account", flags.value("--service-account")));
  if (documents.empty()) return {"# These flags need no access to a cluster.\n"};
  return {to_yaml(documents)};
}

}  // namespace

Command rbac_command() {
  return {.usage = {"rbac", "Print the least Role and ClusterRole for the command and flags that follow.",
                    "webhook-init rbac --service-account webhook run --service webhook --validating webhook"},
          .flags = rbac_flags,
          .execute = rbac,
          .takes_command = true};
}

}  // namespace webhook_init::commands
