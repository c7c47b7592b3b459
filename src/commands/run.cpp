#include "commands/flags/spec_flags.hpp"
#include "commands/flags/values.hpp"
#include "commands/load_spec.hpp"
#include "commands/reconcile_installation.hpp"

namespace webhook_init::commands {
namespace {

FlagGroups run_flags() {
  FlagGroups groups = spec_flags();
  groups.back().flags.push_back({"--linger", "DURATION",
                                 "In a deploy's Job: go on repairing until nothing changes for this long",
                                 "0s"});
  groups.back().flags.push_back({"--repair-only", "", "Renew only a certificate that does not work"});
  return groups;
}

rotation::Spec run_spec(const Flags& flags, const StringMap& environment) {
  rotation::Spec spec = load_spec(flags, environment, {.mode = rotation::Mode::run, .applies = true});
  spec.linger = duration("--linger", flags.value("--linger"));
  spec.repair_only = flags.is_on("--repair-only");
  return spec;
}

Result run(const Invocation& invocation) {
  reconcile_installation(run_spec(invocation.flags, invocation.machine.environment), invocation);
  return {};
}

}  // namespace

Command run_command() {
  return {.usage = {"run", "In an initContainer: store a certificate, patch the targets and write the files.",
                    "webhook-init run --service webhook --validating webhook --cert-dir certs"},
          .flags = run_flags,
          .execute = run,
          .spec = run_spec};
}

}  // namespace webhook_init::commands
