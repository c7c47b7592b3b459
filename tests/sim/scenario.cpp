#include "sim/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/duration.hpp"
#include "base/text.hpp"

namespace webhook_init::sim {
namespace {

rotation::SecretSpec secret_spec(std::string_view id) {
  const std::vector<std::string> parts = split(id, '/');
  return {.id = {parts.front(), parts.back()}};
}

void vary_key_names(rotation::KeyNames& key_names, Dice& dice) {
  if (dice.percent(20)) key_names = rotation::standard_key_names;
  if (dice.percent(35)) key_names.certificate = other_key_names.certificate;
  if (dice.percent(35)) key_names.key = other_key_names.key;
  if (dice.percent(35)) key_names.ca_bundle = other_key_names.ca_bundle;
}

void cross_key_names(rotation::KeyNames& key_names, Dice& dice) {
  constexpr std::array parts{&rotation::KeyNames::certificate, &rotation::KeyNames::key,
                             &rotation::KeyNames::ca_bundle};
  const int first = dice.below(3);
  const auto one = parts.at(first);
  const auto other = parts.at((first + 1 + dice.below(2)) % 3);
  // The command line refuses two equal names, so a standard name comes only in a swap.
  const bool swaps = dice.percent(50);
  key_names = {};
  key_names.*one = (swaps ? rotation::standard_key_names : other_key_names).*other;
  if (swaps) key_names.*other = rotation::standard_key_names.*one;
}

rotation::IssuerSpec some_issuer(Dice& dice) {
  const int choice = dice.below(100);
  if (choice < 64) return rotation::SelfSignedIssuer{};
  if (choice < 84) return rotation::CaIssuer{{"ns", "company"}};
  if (choice < 93) return rotation::ExternalIssuer{};
  return rotation::CertManagerIssuer{};
}

void make_mistake(Role& role, Dice& dice) {
  rotation::Spec& spec = role.spec;
  const int mistake = dice.below(14);
  if (mistake < 6) {
    spec.secret = secret_spec(mistake < 5 ? "ns/other-tls" : neighbour_secret);
    spec.forget = {};
    if (!spec.we_issue() || dice.percent(50)) spec.issuer = rotation::SelfSignedIssuer{};
  } else if (mistake < 8) {
    spec.certificate.names = {"hok.ns.svc"};
  } else if (mistake < 10) {
    spec.certificate.names.push_back(two);
  } else if (mistake < 13) {
    spec.issuer = rotation::SelfSignedIssuer{};
  } else {
    // --host in place of --service.
    spec = {
        .ns = spec.ns, .certificate = spec.certificate, .directory = {"a directory"}, .settle = spec.settle};
  }
  spec.certificate.essential_names = spec.certificate.names;
}

void give_secret_alone(Role& role) {
  rotation::Spec& spec = role.spec;
  spec.scope = rotation::Scope::secret;
  spec.certificate = {};
  spec.issuer = rotation::SelfSignedIssuer{};
  spec.targets = {};
  role.named.clear();
}

void choose_refresh_flags(Role& role, const Scenario& scenario, const Model& model, Dice& dice) {
  rotation::Spec& spec = role.spec;
  const bool has_deployment = model.deployments.contains(role.installation);
  spec.force = spec.we_issue() && dice.percent(60);
  spec.revoke = dice.percent(has_deployment ? 60 : 40);
  spec.cut_off_pods = spec.revoke && dice.percent(has_deployment ? 4 : 15);
  if (!spec.secret) return;
  if (spec.force && dice.percent(20)) spec.request_id = dice.percent(70) ? "a" : "b";
  if (has_deployment && dice.percent(scenario.mounted ? 50 : 85)) spec.restart = {own_deployment};
  spec.restart_if_needed = spec.restarts() && scenario.mounted && !spec.revoke;
  if (scenario.mounted && !spec.restarts() && dice.percent(70)) spec.touch_pods = "app=hook";
  if (role.installation == Installation::home && spec.we_issue() &&
      !model.leads_to(extra, Installation::home) && dice.percent(30))
    spec.forget.services = {"extra"};
}

}  // namespace

Scenario::Scenario(Dice& dice)
    : faults(1 + dice.below(6)),
      installed(dice.percent(60)),
      issuer(some_issuer(dice)),
      neighbour(dice.percent(25)),
      moving_service(neighbour && dice.percent(60)),
      copies(we_issue() && dice.percent(15)),
      laptop(dice.percent(10)),
      backups(dice.percent(45)),
      deployments(dice.percent(50)),
      mounted(deployments && dice.percent(30)),
      foreign_secret(we_issue() && dice.percent(15)),
      wrong_flags(dice.percent(25)),
      varied_flags(dice.percent(20)),
      varied_key_names(we_issue() && !foreign_secret && dice.percent(3)),
      crossed_key_names(varied_key_names && dice.percent(50)),
      deleted_targets(dice.percent(25)),
      outages(dice.percent(10)) {}

bool Scenario::we_issue() const {
  return !has_company_ca() || std::holds_alternative<rotation::CaIssuer>(issuer);
}

std::vector<Installation> Scenario::installations() const {
  std::vector<Installation> all{Installation::home};
  if (neighbour) all.push_back(Installation::neighbour);
  if (copies) all.push_back(Installation::staging);
  if (laptop) all.push_back(Installation::laptop);
  return all;
}

bool Scenario::explains(const Error& error) const {
  const std::pair<Reason, bool> refusals[] = {
      {reason::interrupted, true},
      {reason::timed_out, true},
      // Pods that no --restart covers, and --secret alone for a Secret that is gone.
      {reason::proof_missing, true},
      {reason::record_insufficient, true},
      // Each upgrade of a Deployment may drop our annotation.
      {reason::restart_reverted, deployments},
      {reason::not_owned, foreign_secret || !we_issue()},
      {reason::target_misdirected, wrong_flags || copies},
      {reason::ca_still_signs, has_company_ca() || foreign_secret},
      {reason::certificate_revoked, has_company_ca() || foreign_secret},
      {reason::certificate_expired, foreign_secret || (!we_issue() && wrong_flags)},
      {reason::certificate_missing, foreign_secret},
      {reason::certificate_untrusted, foreign_secret},
      {reason::name_missing, foreign_secret || (!we_issue() && wrong_flags)},
      {reason::input_invalid, crossed_key_names},
      {reason::issuer_invalid, outages},
      {reason::permission_denied, outages},
  };
  return std::ranges::count(refusals, std::pair(error.reason(), true)) > 0;
}

Role right_role(Installation installation, const Scenario& scenario, const Model& model) {
  Role role{.installation = installation,
            .spec = {.ns = "ns", .certificate = {.validity = 9 * day}, .settle = 2s}};
  rotation::Spec& spec = role.spec;
  switch (installation) {
    case Installation::home:
      spec.secret = secret_spec(home_secret);
      spec.issuer = scenario.issuer;
      spec.certificate.names = {hook};
      role.named = {shared, second};
      break;
    case Installation::neighbour:
      spec.secret = secret_spec(neighbour_secret);
      if (scenario.we_issue()) spec.issuer = scenario.issuer;
      spec.certificate.names = {two};
      role.named = {shared};
      break;
    case Installation::staging:
      spec.ns = "staging";
      spec.secret = secret_spec(staging_secret);
      spec.certificate.names = {staging_hook};
      role.named = {staging};
      break;
    case Installation::laptop:
      spec.directory.path = "the directory";
      spec.certificate.names = {laptop_host};
      role.named = {shared};
      break;
  }
  if (model.backends.at(extra) == installation) {
    spec.certificate.names.push_back(extra);
    role.named.insert(converted);
  }
  spec.certificate.essential_names = spec.certificate.names;
  return role;
}

Role random_pod(Installation installation, const Scenario& scenario, const Model& model, Dice& dice) {
  Role role = right_role(installation, scenario, model);
  role.faults = scenario.faults;
  rotation::Spec& spec = role.spec;
  if (installation == Installation::home) {
    if (dice.percent(50)) spec.certificate.names = {hook};
    if (spec.certificate.names.size() == 1 || dice.percent(20)) role.named.erase(converted);
    if (dice.percent(40)) role.named.erase(second);
    if (role.named == rotation::TargetIds{shared, second} && dice.percent(30))
      spec.targets.selector = "app=hook";
  }
  if (installation == Installation::laptop && dice.percent(30))
    spec.certificate.names.push_back("new.example.com");
  spec.certificate.essential_names = spec.certificate.names;
  if (dice.percent(30)) spec.certificate.validity = 3 * day;
  if (scenario.varied_flags) {
    if (dice.percent(50)) spec.certificate.validity.reset();
    if (dice.percent(50)) spec.certificate.key_type = dice.below(2) == 0 ? "ecdsa-p256" : "ecdsa-p384";
  }
  if (scenario.varied_key_names) vary_key_names(role.key_names, dice);
  return role;
}

Role random_command(const Scenario& scenario, const Model& model, Dice& dice) {
  const std::vector<Installation> all = scenario.installations();
  const Installation installation = dice.percent(25) ? Installation::home : dice.one_of(all);
  Role role = random_pod(installation, scenario, model, dice);
  rotation::Spec& spec = role.spec;
  const bool has_deployment = model.deployments.contains(installation);
  spec.mode = dice.percent(has_deployment ? 80 : 50) ? rotation::Mode::refresh : rotation::Mode::run;
  if (spec.is_refresh()) choose_refresh_flags(role, scenario, model, dice);
  spec.adopt = scenario.foreign_secret && dice.percent(15);
  if (scenario.crossed_key_names && dice.percent(40)) cross_key_names(role.key_names, dice);
  if (scenario.wrong_flags && installation == Installation::home && dice.percent(40))
    make_mistake(role, dice);
  // The values of the original, with only the namespace changed.
  if (installation == Installation::staging && dice.percent(20)) role.named.insert(shared);
  if (spec.is_refresh() && spec.secret && dice.percent(20)) give_secret_alone(role);
  role.broken_issuer = scenario.outages && dice.percent(25);
  role.forbidden_target = scenario.outages && dice.percent(25);
  role.uninstall = scenario.deleted_targets && spec.secret && dice.percent(8);
  return role;
}

std::string command_line(const Role& role) {
  const rotation::Spec& spec = role.spec;
  std::string line = role.mounts         ? "mount"
                     : role.uninstall    ? "uninstall"
                     : spec.is_refresh() ? "refresh"
                                         : "run";
  const auto add = [&](const std::string& flag, const std::string& value) {
    if (!value.empty()) line += fmt::format(" --{} {}", flag, value);
  };
  add("secret", spec.secret_id());
  add("host", join(spec.certificate.names, ","));
  for (const rotation::TargetId& id : role.named)
    add(std::string(rotation::target_kind(id.kind).flag), id.name);
  add("selector", spec.targets.selector);
  add("issuer", std::array{"", "ca", "external", "cert-manager"}.at(spec.issuer.index()));
  add("request-id", spec.request_id);
  add("touch-pods", spec.touch_pods);
  add("forget", join(spec.forget.services));
  add("validity", spec.certificate.validity ? format_duration(*spec.certificate.validity) : "");
  add("key-type", spec.certificate.key_type);
  add("cert-name", role.key_names.certificate);
  add("key-name", role.key_names.key);
  add("ca-name", role.key_names.ca_bundle);
  if (spec.force) line += " --force";
  if (spec.revoke) line += " --revoke";
  if (spec.cut_off_pods) line += " --cut-off-pods";
  if (spec.restarts()) line += spec.restart_if_needed ? " --workload" : " --restart";
  if (spec.adopt) line += " --adopt";
  return line;
}

}  // namespace webhook_init::sim
