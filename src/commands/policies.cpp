#include <array>

#include "base/yaml.hpp"
#include "commands/command.hpp"
#include "commands/flags/values.hpp"
#include "manifests/admission_policies.hpp"
#include "rotation/annotations.hpp"

namespace webhook_init::commands {
namespace {

FlagGroups policies_flags() {
  return {
      {"Options",
       {
           {"--service-account", "NAME", "The account to guard, in --namespace"},
           {"--only", "PART", "keep (the caBundles stay filled) or guard (the account changes nothing else)"},
           {"--no-secret-policy", "", "Leave out the policy that reads the Secret"},
           {"--api-version", "VERSION", "Of the mutating policies: v1, or v1beta1 before Kubernetes 1.36",
            "v1"},
       }}};
}

Result policies(const Invocation& invocation) {
  const auto& [flags, machine, deadline, subject] = invocation;
  static constexpr std::array<std::string_view, 2> parts{"keep", "guard"};
  const std::string only = flags.has("--only") ? one_of("--only", flags.value("--only"), parts) : "";
  const std::string version =
      one_of("--api-version", flags.value("--api-version"), manifests::mutating_policy_versions);
  require(only == "keep" || flags.has("--service-account"),
          "policies needs --service-account NAME, or --only keep");
  const rotation::Spec spec = subject->spec(flags, machine.environment);
  require(spec.scope == rotation::Scope::flags,
          "policies cannot read the Secret, so it needs --service or --host, and the targets");
  // The other commands patch nothing, so RBAC alone confines them.
  const bool guards = only != "keep" && (subject->usage.name == "run" || subject->usage.name == "refresh");

  std::vector<json::value> documents;
  const auto add = [&](const std::vector<json::value>& more) {
    for (const json::value& document : more)
      documents.emplace_back(annotations::as_managed(document.as_object()));
  };
  if (only != "guard") add(manifests::keep(spec, version));
  if (only != "guard" && !flags.is_on("--no-secret-policy")) add(manifests::keep_from_secret(spec, version));
  std::string notes;
  if (guards) {
    add(manifests::guard({&spec, 1}, object_name("--service-account", flags.value("--service-account"))));
    for (const std::string& gap : manifests::unguarded(spec))
      notes += fmt::format("# Not guarded: {}.\n", printable(gap));
  }
  return {documents.empty() ? "# These flags name nothing for a policy to protect.\n"
                            : notes + to_yaml(documents)};
}

}  // namespace

Command policies_command() {
  return {
      .usage = {"policies",
                "Print admission policies that keep the caBundles filled and confine the account.",
                "webhook-init policies --service-account webhook run --service webhook --validating webhook"},
      .flags = policies_flags,
      .execute = policies,
      .takes_command = true};
}

}  // namespace webhook_init::commands
