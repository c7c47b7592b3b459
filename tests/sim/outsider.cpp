#include "sim/outsider.hpp"

#include "base/duration.hpp"
#include "base/log.hpp"
#include "sim/execute.hpp"

namespace webhook_init::sim {

void Outsider::interfere() {
  std::vector<void (Outsider::*)()> actions;
  const auto allow = [&](void (Outsider::*action)(), int weight, bool allowed = true) {
    if (allowed) actions.insert(actions.end(), weight, action);
  };
  allow(&Outsider::delete_secret, 2);
  allow(&Outsider::reset_some_bundles, 2);
  allow(&Outsider::let_days_pass, 2, model_.leapt < 12 * day);
  allow(&Outsider::create_or_edit_target, 4);
  allow(&Outsider::toggle_target, 8, scenario_.deleted_targets);
  allow(&Outsider::restore, 7, scenario_.backups);
  allow(&Outsider::strip_record, 1, scenario_.backups && !model_.encodes_secrets);
  allow(&Outsider::replace_company_ca, 3, scenario_.has_company_ca());
  allow(&Outsider::renew_at_issuer, 3, !scenario_.we_issue());
  allow(&Outsider::copy_secret, 2, scenario_.copies);
  allow(&Outsider::plant_foreign_secret, 1, scenario_.foreign_secret);
  allow(&Outsider::move_service, 5,
        scenario_.moving_service && model_.backends.at(extra) == Installation::home);
  allow(&Outsider::evict_pod, 4, !model_.pods.empty());
  allow(&Outsider::upgrade_deployment, 1, scenario_.deployments);
  (this->*sim_.dice.one_of(actions))();
}

void Outsider::take_backup() {
  if (std::exchange(writes_at_backup_, model_.writes) == model_.writes || !sim_.dice.percent(50)) return;
  backups_.push_back({model_.secrets, model_.targets, model_.revocations, model_.deployments});
}

std::string Outsider::some_secret() {
  return model_.secrets.empty() ? home_secret : sim_.dice.one_of(model_.secrets).first;
}

void Outsider::replace_secret(const std::string& name, Secret secret) {
  model_.put_secret(name, std::move(secret), true);
  sim_.judge.on_secret_replaced(name);
}

void Outsider::delete_secret() {
  const std::string name = some_secret();
  log::info("deletes {}", name);
  model_.secrets[name] = {};
  sim_.judge.on_secret_replaced(name);
}

void Outsider::restore() {
  if (backups_.empty()) return;
  const Backup& backup = sim_.dice.one_of(backups_);
  const int chance = sim_.dice.percent(20) ? 100 : 50;
  for (const auto& [name, secret] : backup.secrets) {
    if (secret.stored.resource_version.empty() || !sim_.dice.percent(chance)) continue;
    log::info("restores {} with {:.6}, staged {:.6}", name, secret.stored.current.fingerprint(),
              secret.stored.next.fingerprint());
    replace_secret(name, secret);
  }
  for (const rotation::Target& target : backup.targets) {
    if (target.presence == rotation::Presence::present && sim_.dice.percent(chance)) restore_target(target);
  }
  for (const auto& [installation, deployment] : backup.deployments) {
    if (!sim_.dice.percent(chance / 3)) continue;
    log::info("rolls back the Deployment of {}", deployment.pod_template.role.spec.secret_id());
    model_.deployments[installation] = deployment;
  }
  if (!sim_.dice.percent(chance / 5)) return;
  log::info("restores the lists of revoked CAs");
  model_.revocations = backup.revocations;
  sim_.judge.on_list_replaced();
}

void Outsider::restore_target(const rotation::Target& backup) {
  log::info("restores {}", backup.id.name);
  rotation::Target& live = model_.target(backup.id);
  for (std::size_t index = 0; index < live.client_configs.size(); ++index)
    live.client_configs[index].bundle = backup.client_configs[index].bundle;
  model_.create(live);
  sim_.judge.on_target_replaced(live.id);
}

// As an earlier release would have left it.
void Outsider::strip_record() {
  const std::string name = some_secret();
  Secret secret = model_.secrets[name];
  const rotation::Record record = secret.stored.record;
  if (record.secret.empty()) return;
  log::info("takes the record out of {}", name);
  const std::string& issued_for = secret.stored.provenance.issued_for;
  secret.stored.record = {.secret = issued_for == rotation::issued_elsewhere ? "" : issued_for,
                          .targets = record.targets,
                          .validity = record.validity,
                          .revocation_request = record.revocation_request};
  replace_secret(name, std::move(secret));
}

void Outsider::replace_company_ca() {
  log::info("replaces the company's CA");
  ++model_.company_ca;
  if (!scenario_.we_issue()) renew_at_issuer();
}

void Outsider::renew_at_issuer() { renew_outside(sim_, home_secret); }

void Outsider::copy_secret() {
  const Secret& original = model_.secrets[home_secret];
  if (original.stored.resource_version.empty()) return;
  log::info("copies {} to {}", home_secret, staging_secret);
  replace_secret(staging_secret, original);
}

void Outsider::plant_foreign_secret() {
  struct ForeignSecret {
    std::string host;
    rotation::Provenance provenance;
  };
  static const std::vector<ForeignSecret> secrets{
      {"shop.example.com", {}},
      {"*.ns.svc", {}},
      {"shop.example.com", {.controller = "SealedSecret shop"}},
      {hook, {.controller = "ExternalSecret hook"}},
      {hook, {.other_issuer = "cert-manager"}},
  };
  const auto& [host, provenance] = sim_.dice.one_of(secrets);
  const pki::Issued issued =
      model_.certificates.issue({{host}, "ecdsa-p256", model_.now(), model_.now() + 216h});
  Secret secret{.stored = {.current = pki::ParsedKeyPair::holding(issued.key_pair),
                           .ca_bundle = {issued.root_ca},
                           .provenance = provenance},
                .is_foreign = true};
  secret.stored.provenance.holds_key = true;
  log::info("puts {:.6}, for {}, into {} (owner '{}', issuer '{}')", secret.stored.current.fingerprint(),
            host, home_secret, provenance.controller, provenance.other_issuer);
  // --secret alone takes it for an outside issuer's.
  sim_.judge.on_issued_outside(home_secret, {host});
  replace_secret(home_secret, std::move(secret));
}

void Outsider::reset_bundles(rotation::Target& target) {
  log::info("resets {}", target.id.name);
  for (rotation::ClientConfig& config : target.client_configs) {
    if (model_.backends.contains(config.host)) config.bundle.clear();
  }
  model_.bump_version(target);
  sim_.judge.on_target_replaced(target.id);
}

void Outsider::create_or_edit_target() {
  rotation::Target& target = sim_.dice.one_of(model_.targets);
  log::info("creates or edits {}", target.id.name);
  if (target.presence == rotation::Presence::absent) sim_.judge.on_target_replaced(target.id);
  model_.create(target);
}

void Outsider::toggle_target() {
  rotation::Target& target = model_.target(second);
  if (target.presence == rotation::Presence::present) return delete_target(sim_, target);
  log::info("creates {}", target.id.name);
  model_.create(target);
  sim_.judge.on_target_replaced(target.id);
}

void Outsider::let_days_pass() {
  log::info("three days pass");
  model_.leapt += std::chrono::days(3);
}

void Outsider::move_service() {
  log::info("moves {} to the neighbour", extra);
  model_.backends[extra] = Installation::neighbour;
  // Each entry for it now leads to other pods.
  for (const rotation::TargetId& id : {shared, converted}) sim_.judge.on_target_replaced(id);
}

void Outsider::evict_pod() {
  Pod& pod = sim_.dice.one_of(model_.pods);
  log::info("evicts pod {}", pod.id);
  model_.end_within(pod, Duration(sim_.dice.below(5000)));
}

void Outsider::upgrade_deployment() {
  auto& [installation, deployment] = sim_.dice.one_of(model_.deployments);
  deployment.pod_template.role = random_pod(installation, scenario_, model_, sim_.dice);
  deployment.pod_template.role.mounts = scenario_.mounted;
  deployment.pod_template.revision = ++model_.serial;
  // As `kubectl replace` does.
  if (sim_.dice.percent(30)) deployment.pod_template.stamps.clear();
  log::info("upgrades the Deployment of {}", deployment.pod_template.role.spec.secret_id());
}

}  // namespace webhook_init::sim
