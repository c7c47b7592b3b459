#include "commands/flags/spec_flags.hpp"
#include "commands/flags/parsers.hpp"
#include "commands/flags/process_flags.hpp"
#include "commands/flags/values.hpp"

namespace webhook_init::commands {

FlagGroups spec_flags() {
  return {name_flags(),   storage_flags(), certificate_flags(), issuer_flags(),
          target_flags(), install_flags(), process_flags()};
}

void add_marker_defaults(Flags& flags, const manifests::ServerDefaults& defaults) {
  flags.add_default("--cert-dir", defaults.cert_dir);
  if (defaults.port) flags.add_default("--port", std::to_string(*defaults.port));
  if (!flags.has("--secret") && !flags.is_on("--no-secret")) {
    flags.add_default("--secret", defaults.secret);
    flags.add_default("--secret-namespace", defaults.secret_namespace);
  }
  flags.add_default("--namespace", defaults.service_namespace);
  if (!flags.has("--url")) flags.add_default("--service", defaults.service);
  if (!flags.has("--service") && !defaults.host.empty()) {
    const std::string host = flags.has("--host") ? items(flags, "--host").front() : defaults.host;
    const bool bare_ipv6 = host.find(':') != std::string::npos && !host.starts_with('[');
    flags.add_default(
        "--url", fmt::format("https://{}:{}", bare_ipv6 ? '[' + host + ']' : host, flags.value("--port")));
  }
  if (flags.has("--service") && !flags.has("--expose")) {
    for (const auto& [key, value] : defaults.selector)
      flags.add("--expose", fmt::format("{}={}", key, value));
  }
}

rotation::Spec parse_spec(rotation::Mode mode, const Flags& flags, const manifests::Sources& sources) {
  rotation::Spec spec{.mode = mode};
  const manifests::Server server = parse_names(flags, spec);
  parse_storage(flags, spec);
  parse_certificate(flags, spec);
  parse_issuer(flags, spec);
  parse_targets(flags, spec);
  parse_install(flags, sources, server, spec);
  parse_process(flags, spec);
  return spec;
}

std::string secret_of_run(const Words& words, const std::string& ns) {
  try {
    Flags flags = parse_known_flags({name_flags(), storage_flags(), issuer_flags()}, words);
    flags.add_default("--namespace", ns);
    flags.add_default("--secret-namespace", flags.value("--namespace"));
    const std::string name = secret_name(flags);
    return name.empty() ? name : flags.value("--secret-namespace") + '/' + name;
  } catch (const UsageError&) {
    // That `run` would have failed too.
    return {};
  }
}

}  // namespace webhook_init::commands
