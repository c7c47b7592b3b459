#include <set>

#include "commands/flags/spec_flags.hpp"
#include "commands/flags/values.hpp"

namespace webhook_init::commands {

FlagGroup storage_flags() {
  return {"Storage",
          {
              {"--secret", "NAME", "The Secret (SERVICE-tls, or SERVICE-cert-manager-tls)"},
              {"--secret-namespace", "NAME", "Its namespace (--namespace)"},
              {"--no-secret", "", "Store the certificate in --cert-dir alone, for a single replica"},
              {"--adopt", "", "Take over another owner's Secret"},
              {"--replace-certificate", "NAME",
               "Delete this Certificate of cert-manager, and take over its Secret"},
              {"--warning", "TEXT", "Log this, and record it for `status`, as `convert` does"},
              {"--secret-label", "KEY=VALUE,...", "Labels for the Secret"},
              {"--secret-annotation", "KEY=VALUE,...", "Annotations for the Secret"},
              {"--cert-dir", "DIR", "The directory for the files"},
              {"--key-mode", "OCTAL", "The key file's mode", "0640"},
              {"--cert-name", "NAME", "The certificate's name in the Secret and as a file", "tls.crt"},
              {"--key-name", "NAME", "The private key's name", "tls.key"},
              {"--ca-name", "NAME", "The CA bundle's name", "ca.crt"},
          }};
}

std::string secret_namespace(const Flags& flags, const rotation::Spec& spec) {
  return flags.has("--secret-namespace") ? short_name("--secret-namespace", flags.value("--secret-namespace"))
                                         : spec.ns;
}

std::string secret_name(const Flags& flags) {
  if (flags.is_on("--no-secret")) return {};
  if (flags.has("--secret")) return object_name("--secret", flags.value("--secret"));
  if (!flags.has("--service")) return {};
  return items(flags, "--service").front() +
         (flags.value("--issuer") == "cert-manager" ? "-cert-manager-tls" : "-tls");
}

void parse_storage(const Flags& flags, rotation::Spec& spec) {
  require(!flags.is_on("--no-secret") || !flags.has("--secret"),
          "--no-secret and --secret exclude each other; give one");
  const auto name = [&](std::string_view flag) { return file_name(flag, flags.value(flag)); };
  const rotation::KeyNames files{name("--cert-name"), name("--key-name"), name("--ca-name")};
  const std::set<std::string_view> distinct{files.certificate, files.key, files.ca_bundle,
                                            rotation::next_certificate, rotation::next_key};
  require(distinct.size() == 5,
          "--cert-name, --key-name and --ca-name must differ, also from next.crt and next.key");
  spec.directory = {flags.value("--cert-dir"), files, key_mode("--key-mode", flags.value("--key-mode"))};
  spec.warnings = flags.list("--warning");
  spec.adopt = flags.is_on("--adopt");
  if (flags.has("--replace-certificate"))
    spec.replaced_certificate = object_name("--replace-certificate", flags.value("--replace-certificate"));
  const std::string secret = secret_name(flags);
  if (secret.empty()) return;

  const auto given = [&](std::string_view flag) { return flags.has(flag) ? flags.value(flag) : ""; };
  spec.secret = {.id = {secret_namespace(flags, spec), secret},
                 .key_names = {given("--cert-name"), given("--key-name"), given("--ca-name")},
                 .labels = parse_labels("--secret-label", flags.list("--secret-label")),
                 .annotations = parse_annotations("--secret-annotation", flags.list("--secret-annotation"))};
}

}  // namespace webhook_init::commands
