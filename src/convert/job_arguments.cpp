#include "convert/job_arguments.hpp"

#include "convert/job_shapes.hpp"

namespace webhook_init::convert {
namespace {

Words operator+(Words first, const Words& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

}  // namespace

Arguments::Arguments(const Replacement& replacement, CertificateFields fields, Words warnings,
                     const JobOptions& options)
    : replacement_(replacement),
      fields_(std::move(fields)),
      warnings_(std::move(warnings)),
      options_(options) {}

Words Arguments::install_secret() const {
  return Words{"run"} + shared_flags() + install_flags() + Words{"--ignore-missing"};
}

Words Arguments::install() const {
  return replacement_.targets.empty() ? inject() : inject() + strings_at(fixed("deployArgs"), "");
}

Words Arguments::inject() const {
  return Words{"run"} + shared_flags() + install_flags() + awaited_webhooks();
}

Words Arguments::repair() const {
  return Words{"run"} + shared_flags() + selector() + flag_from("--timeout", "/timeout") +
         strings_at(fixed("repairArgs"), "");
}

Words Arguments::refresh() const {
  const std::string_view flag = options_.schedule().runs_every_day() ? "--workload" : "--restart";
  return Words{"refresh"} + shared_flags() + refresh_flags(options_.restarts ? flag : "");
}

Words Arguments::status() const {
  return Words{"status"} + shared_flags() + flag_from("--timeout", "/timeout");
}

Words Arguments::revoke() const {
  return Words{"refresh"} + shared_flags() + refresh_flags("--restart") + Words{"--revoke"};
}

rotation::Spec Arguments::widest_spec() const {
  const bool on_call = can_revoke() && options_.is_on("/cronJob/onCall");
  // Once its CA is revoked, a leaf's own CronJob drops that CA, with proof from the pods.
  const Words revoking = on_call || replacement_.ca_secret ? Words{"--revoke"} : Words();
  try {
    return options_.parse_flags(shared_flags() + install_flags() + awaited_webhooks() +
                                refresh_flags(on_call || options_.restarts ? "--restart" : "") + revoking);
  } catch (const UsageError& error) {
    refuse(*replacement_.certificate, "its Job would fail, so correct the manifests or --values: {}",
           error.what());
  }
}

Words Arguments::flag_from(std::string_view flag, std::string_view pointer) const {
  const std::string text = string_at(options_.values, pointer);
  return text.empty() ? Words() : Words{fmt::format("{}={}", flag, text)};
}

Words Arguments::shared_flags() const {
  Words flags{"--namespace=" + replacement_.secret.ns, "--secret=" + replacement_.secret.name};
  for (const std::string& name : replacement_.names) flags.push_back("--host=" + name);
  if (replacement_.names.empty()) flags.emplace_back("--host=none");
  if (const auto& ca = replacement_.ca_secret)
    flags = flags +
            Words{"--issuer=ca", "--ca-secret=" + (ca->ns == replacement_.secret.ns ? ca->name : ca->text())};
  else
    flags.emplace_back("--issuer=self-signed");
  for (const auto& target : replacement_.targets)
    flags.push_back(fmt::format("--{}={}", rotation::target_kind(target.first.kind).flag, target.first.name));
  // Unnamed, an older Secret of another tool would keep its own key names, which the pods do not expect.
  const rotation::KeyNames& keys = rotation::standard_key_names;
  return flags +
         Words{"--cert-name=" + keys.certificate, "--key-name=" + keys.key, "--ca-name=" + keys.ca_bundle} +
         fields_.flags + flag_from("--settle", "/settle") + flag_from("--log-level", "/logLevel") +
         flag_from("--log-format", "/logFormat");
}

// Only this Job replaces the Certificate: a CronJob that is left behind must not undo a way back.
Words Arguments::install_flags() const {
  Words flags{"--replace-certificate=" + replacement_.certificate->id.name};
  for (const std::string& warning : warnings_) flags.push_back("--warning=" + warning);
  return flags + flag_from("--timeout", "/timeout");
}

// Only for Jobs that ignore what is missing: Helm's post-renderers never label the CRDs in crds/.
Words Arguments::selector() const {
  return replacement_.selector.empty() ? Words() : Words{"--selector=" + replacement_.selector};
}

Words Arguments::awaited_webhooks() const {
  Words flags;
  for (const auto& [id, target] : replacement_.targets) {
    if (target == nullptr) continue;
    for (const json::value& webhook : array_at(target->value, "/webhooks")) {
      flags.push_back(fmt::format("--await-webhook={}/{}/{}", rotation::target_kind(id.kind).flag, id.name,
                                  string_at(webhook, "/name")));
    }
  }
  return flags;
}

Words Arguments::refresh_flags(std::string_view workload_flag) const {
  // One that the project no longer creates must not hold up every renewal.
  const bool may_be_gone = replacement_.has_targets_elsewhere() || options_.is_component;
  const Words flags = selector() + (may_be_gone ? Words{"--ignore-missing"} : Words());
  if (workload_flag.empty() || replacement_.workloads.empty())
    return flags + flag_from("--timeout", "/timeout");
  return flags + Words{fmt::format("{}={}", workload_flag, join(replacement_.workloads, ","))} +
         flag_from("--timeout", "/jobs/restartTimeout");
}

}  // namespace webhook_init::convert
