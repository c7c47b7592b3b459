#include "commands/status_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "commands/report_parts.hpp"
#include "rotation/renewal.hpp"
#include "rotation/revocation.hpp"

namespace webhook_init::commands {
namespace {

constexpr std::size_t short_print = 16;

json::value certificate_report(const std::optional<pki::Chain>& chain, const rotation::State& state,
                               const rotation::Spec& spec) {
  if (!chain) return nullptr;
  const pki::Certificate& leaf = chain->leaf();
  const auto due = rotation::renewal_time(*chain, state, spec);
  return {{"names", to_json(leaf.names())},
          {"keyType", leaf.key_type()},
          {"fingerprint", leaf.fingerprint()},
          {"notBefore", format_time(leaf.validity().start)},
          {"notAfter", format_time(rotation::end_of(*chain, state))},
          {"renewAt", due ? json::value(format_time(*due)) : json::value()}};
}

json::value target_report(const rotation::TargetHealth& target) {
  json::array fingerprints;
  for (const pki::Certificate& certificate : target.bundle)
    fingerprints.emplace_back(certificate.fingerprint());
  return {{"kind", rotation::target_kind(target.id.kind).name},
          {"name", target.id.name},
          {"entry", target.webhook},
          {"state", target.state},
          {"trusted", target.state == "trusted"},
          {"authorities", fingerprints}};
}

json::array policy_reports(const std::vector<adapters::InstalledPolicy>& policies) {
  json::array reports;
  for (const adapters::InstalledPolicy& policy : policies)
    reports.push_back(
        {{"role", policy.role.name}, {"name", policy.ref.policy.name}, {"state", policy.state}});
  return reports;
}

std::string policy_summary(const json::array& policies) {
  std::vector<std::string> parts;
  std::size_t unknown = 0;
  for (const json::value& policy : policies) {
    const std::string state = string_at(policy, "/state");
    unknown += state == "unknown" ? 1 : 0;
    if (state != "absent") parts.push_back(fmt::format("{} ({})", string_at(policy, "/role"), state));
  }
  if (unknown == policies.size()) return "unknown, as this account may not read them";
  return parts.empty() ? "none" : join(parts);
}

std::string summary(const json::value& report) {
  std::vector<Row> rows{{"Store", string_at(report, "/store")}};
  if (const json::value* certificate = find_at(report, "/certificate")) {
    const std::string names = join(strings_at(*certificate, "/names"));
    rows.push_back({"Names", names.empty() ? "none" : names});
    rows.push_back({"Key type", string_at(*certificate, "/keyType")});
    rows.push_back({"Fingerprint", string_at(*certificate, "/fingerprint")});
    rows.push_back({"Expires", string_at(*certificate, "/notAfter")});
    const std::string due = string_at(*certificate, "/renewAt");
    rows.push_back({"Renewal due", due.empty() ? "once the CA is replaced" : due});
  }
  if (find_at(report, "/staged") != nullptr)
    rows.push_back({"Staged", string_at(report, "/staged/fingerprint")});
  if (const json::array& policies = array_at(report, "/policies"); !policies.empty())
    rows.push_back({"Policies", policy_summary(policies)});
  return table(rows);
}

}  // namespace

json::value report(const rotation::State& state, const rotation::Spec& spec, const rotation::Health& health,
                   const std::vector<Probe>& probes, const std::vector<adapters::InstalledPolicy>& policies) {
  json::array cas;
  for (const auto& [certificate, role] : health.cas) {
    cas.push_back({{"subject", printable(certificate.subject())},
                   {"fingerprint", certificate.fingerprint()},
                   {"notAfter", format_time(certificate.validity().end)},
                   {"role", role}});
  }
  json::array targets;
  for (const rotation::TargetHealth& target : health.targets) targets.push_back(target_report(target));
  json::array probed;
  for (const Probe& probe : probes) {
    probed.push_back({{"address", probe.address},
                      {"ok", probe.problem.empty()},
                      {"certificate", certificate_report(probe.chain, state, spec)}});
  }
  return with_findings({{"ok", health.problems.empty()},
                        {"time", format_time(state.now)},
                        {"store", spec.store_name()},
                        {"certificate", certificate_report(state.stored.current.chain, state, spec)},
                        {"staged", certificate_report(state.stored.next.chain, state, spec)},
                        {"revoking", state.stored.record.revoking || rotation::has_revoked_ca(state, spec)},
                        {"authorities", cas},
                        {"targets", targets},
                        {"probes", probed},
                        {"policies", policy_reports(policies)}},
                       health.problems, health.warnings);
}

std::string as_text(const json::value& report) {
  std::string text = summary(report);
  text += section(array_at(report, "/authorities"), {"CA", "ROLE", "EXPIRES", "FINGERPRINT"},
                  [](const auto& field, const json::value& /*item*/) -> Row {
                    return {field("/subject"), field("/role"), field("/notAfter"),
                            field("/fingerprint").substr(0, short_print)};
                  });
  text += section(array_at(report, "/targets"), {"KIND", "NAME", "WEBHOOK", "CAS", "STATE"},
                  [](const auto& field, const json::value& item) -> Row {
                    return {field("/kind"), field("/name"), field("/entry"),
                            std::to_string(array_at(item, "/authorities").size()), field("/state")};
                  });
  text += section(array_at(report, "/probes"), {"SERVER", "EXPIRES", "FINGERPRINT", "STATE"},
                  [](const auto& field, const json::value& item) -> Row {
                    return {field("/address"), field("/certificate/notAfter"),
                            field("/certificate/fingerprint").substr(0, short_print),
                            flag_at(item, "/ok") ? "ok" : "problem"};
                  });
  return text + verdict(report);
}

}  // namespace webhook_init::commands
