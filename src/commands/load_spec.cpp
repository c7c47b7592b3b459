#include "commands/load_spec.hpp"

#include "adapters/stores/secret_stores.hpp"
#include "commands/flags/process_flags.hpp"
#include "commands/flags/spec_flags.hpp"
#include "commands/flags/values.hpp"
#include "rotation/stored_spec.hpp"

namespace webhook_init::commands {

rotation::Spec load_spec(Flags flags, const StringMap& environment, const SpecUse& use) {
  const manifests::Paths paths{items(flags, "--apply"), items(flags, "--markers")};
  const auto unknown = use.offline || flags.is_on("--dry-run") ? manifests::UnknownFields::refuse
                                                               : manifests::UnknownFields::pass_on;
  const manifests::Sources sources =
      paths.apply.empty() && paths.markers.empty() ? manifests::Sources() : manifests::load(paths, unknown);
  if (use.applies && !sources.invalid_values.empty())
    throw Error(reason::input_invalid, "{}", join(sources.invalid_values, "; "));
  add_marker_defaults(flags, sources.defaults);

  const bool names_server = flags.has("--service") || flags.has("--host") || flags.has("--url") ||
                            flags.has("--cert-dir") || flags.is_on("--is-ca");
  const bool surveys = use.surveys && !names_server && !flags.has("--secret") && !flags.is_on("--no-secret");
  // A directory alone must work whatever state the user's kubeconfig is in.
  const bool needs_namespace = flags.has("--service") || flags.has("--secret") || flags.has("--ca-secret") ||
                               flags.declares("--service-account") || surveys;
  if (needs_namespace && !flags.has("--namespace"))
    flags.add("--namespace", kube::auth::default_namespace(auth_options(flags, environment)));

  rotation::Spec spec = parse_spec(use.mode, flags, sources);
  if (spec.secret && !names_server && !spec.is_run()) spec.scope = rotation::Scope::secret;
  if (surveys && !spec.needs_cluster()) spec.scope = rotation::Scope::ns;
  require(!use.has_certificate || spec.scope == rotation::Scope::ns || spec.secret ||
              !spec.directory.path.empty(),
          "the certificate needs a place: give --secret or --service for a Secret, or --cert-dir. "
          "`webhook-init status` lists the Secrets in a namespace");
  return spec;
}

ApiConnection connection_for(const Invocation& invocation, const rotation::Spec& spec) {
  const Machine& machine = invocation.machine;
  return {auth_options(invocation.flags, machine.environment), machine.network, invocation.deadline,
          spec.dry_run};
}

rotation::Spec complete_spec(rotation::Spec spec, ApiConnection& connection) {
  if (spec.scope != rotation::Scope::secret || !spec.secret) return spec;
  const rotation::SecretState stored = adapters::SecretStore(connection.client(), spec).read();
  return rotation::completed_from_secret(std::move(spec), stored);
}

}  // namespace webhook_init::commands
