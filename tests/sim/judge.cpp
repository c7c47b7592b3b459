#include "sim/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "base/text.hpp"
#include "sim/scenario.hpp"

namespace webhook_init::sim {
namespace {

bool names_host(const Role& role, const std::string& host) {
  return std::ranges::count(role.spec.certificate.names, host) > 0;
}

const pki::ParsedKeyPair& newest(const rotation::SecretState& stored) {
  return stored.next.chain ? stored.next : stored.current;
}

auto lifetime(const pki::Certificate& leaf) { return leaf.validity().end - leaf.validity().start; }

}  // namespace

void Judge::fail(std::string promise) {
  if (!violation_.empty()) return;
  log::info("broken: {}", promise);
  violation_ = std::move(promise);
}

void Judge::on_start(const Role& role) {
  secrets_[role.spec.secret_id()].hosts.insert(role.spec.certificate.names.begin(),
                                               role.spec.certificate.names.end());
}

void Judge::on_secret_written(const Role& role, const Secret& before) {
  const rotation::Spec& spec = role.spec;
  Secret& secret = model_.secrets[spec.secret_id()];
  const rotation::SecretState& after = secret.stored;
  const bool replaced = after.current.fingerprint() != before.stored.current.fingerprint();
  log::info("{} now holds {:.6}, and has staged {:.6}", spec.secret_id(), after.current.fingerprint(),
            after.next.fingerprint());
  if (spec.adopt && std::exchange(secret.is_strangers, false))
    adopted_ = pki::merged(adopted_, before.stored.ca_bundle);
  if (secret.is_strangers && is_handed_over(before.stored)) secret.is_strangers = false;
  if (secret.is_strangers && replaced) fail("someone else's key changed");
  if (const auto keys = unlike_keys(secret); !keys.empty()) fail("the Secret's keys differ: " + join(keys));
  if (spec.force && spec.revoke) secrets_[spec.secret_id()].names_may_shrink = true;
  // A flag has named these hosts, and other runs finish what this one began.
  for (const std::string& host : spec.certificate.names) {
    const auto backend = model_.backends.find(host);
    if (backend != model_.backends.end() &&
        right_role(backend->second, model_).spec.secret_id() != spec.secret_id())
      secrets_[spec.secret_id()].claimed.insert(host);
  }
  forget_contested_targets(role, before.stored, after);
  remember_certificates(spec.secret_id());
  check_omitted_flags(role, before.stored, after);
  // A first install comes before any trust, and breaks nothing: no admission worked.
  if (replaced && after.current.chain && !(before.stored.current.empty() && before.stored.next.empty()))
    check_promotion(role, before.stored, *after.current.chain);
  if (after.revoking && !before.stored.revoking) note_revocation(role, after);
}

// A run that takes a Service for the other Secret's also takes its targets out of later renewals.
void Judge::forget_contested_targets(const Role& role, const rotation::SecretState& before,
                                     const rotation::SecretState& after) {
  for (const rotation::TargetId& id : before.known_targets) {
    if (after.known_targets.contains(id)) continue;
    for (const rotation::ClientConfig& config : model_.target(id).client_configs) {
      if (contested_.contains(config.host) && !names_host(role, config.host))
        secrets_[role.spec.secret_id()].in_service.erase(&config);
    }
  }
}

// Once --adopt has made a target trust a Secret that has no owner, it is this webhook's for any run.
bool Judge::is_handed_over(const rotation::SecretState& stored) const {
  return stored.provenance.controller.empty() && stored.provenance.other_issuer.empty() &&
         !pki::without(stored.ca_bundle, pki::without(stored.ca_bundle, adopted_)).empty();
}

void Judge::on_secret_uninstalled(const std::string& name, const Secret& before) {
  if (before.is_strangers) fail("someone else's key changed: it was deleted");
  on_secret_replaced(name);
}

void Judge::remember_certificates(const std::string& name) {
  const rotation::SecretState& stored = model_.secrets[name].stored;
  secrets_[name].held.insert({stored.current.fingerprint(), stored.next.fingerprint()});
}

void Judge::check_omitted_flags(const Role& role, const rotation::SecretState& before,
                                const rotation::SecretState& after) {
  if (before.provenance.format.empty() || !newest(before).chain || !newest(after).chain) return;
  const pki::Certificate& old_leaf = newest(before).chain->leaf();
  const pki::Certificate& leaf = newest(after).chain->leaf();
  if (leaf == old_leaf) return;
  if (role.spec.certificate.key_type.empty() && leaf.key_type() != old_leaf.key_type())
    fail("an omitted flag changed the key type");
  if (role.spec.is_refresh() && !role.spec.certificate.validity && lifetime(leaf) != lifetime(old_leaf))
    fail("an omitted flag changed the lifetime");
}

// From this moment a pod that mounts the Secret may serve it.
void Judge::check_promotion(const Role& role, const rotation::SecretState& before, const pki::Chain& chain) {
  SecretHistory& history = secrets_[role.spec.secret_id()];
  const auto is_dropped = [&](const std::string& name) { return !chain.leaf().covers(name); };
  if (before.current.chain && !history.names_may_shrink &&
      before.provenance.issued_for == role.spec.secret_id() &&
      std::ranges::any_of(before.current.chain->leaf().names(), is_dropped)) {
    fail("a renewal dropped a name");
  }
  std::erase_if(history.in_service, [&](ConfigPointer config) {
    // Between two Secrets that have both published for a host, only a flag can decide.
    return is_dropped(config->host) ||
           (contested_.contains(config->host) && !names_host(role, config->host) && names_a_config(role));
  });
  // Two Secrets share no lock. The other one has proved that no pod uses this one, whose next run repairs.
  for (const pki::Certificate& ca : chain.root_cas_in(before.ca_bundle, model_.now())) {
    if (revoked_.contains(rotation::short_fingerprint(ca)) &&
        !history.revoked.contains(rotation::short_fingerprint(ca)))
      return;
  }
  ConfigPointers client_configs = served_configs(role, role.named);
  client_configs.insert(history.in_service.begin(), history.in_service.end());
  owe(chain, role.spec.secret_id(), client_configs, 0);
  // Where the model follows every pod, none of them has it yet.
  if (!model_.deployments.empty()) on_pod_gone(0);
  for (const ConfigPointer config : client_configs) {
    for (const pki::Certificate& root_ca : chain.root_cas_in(config->bundle, model_.now())) {
      if (model_.elapsed - histories_[config].first_added.at(root_ca.fingerprint()) >= propagation) continue;
      fail("a certificate was promoted before the API servers could see its CA");
    }
  }
}

void Judge::note_revocation(const Role& role, const rotation::SecretState& after) {
  revoked_.insert(after.revoked.begin(), after.revoked.end());
  SecretHistory& history = secrets_[role.spec.secret_id()];
  history.revoked.insert(after.revoked.begin(), after.revoked.end());
  if (!role.spec.revoke || role.spec.restarts()) return;
  for (const std::string& fingerprint : history.held) {
    if (fingerprint != after.current.fingerprint() && fingerprint != after.next.fingerprint())
      history.given_up.insert(fingerprint);
  }
  // Under a wrong --secret too, since nothing in another tool's CA shows which Secret it belongs to.
  for (const ConfigPointer config : served_configs(role, role.named)) {
    for (const pki::Certificate& ca : config->bundle) {
      if (ca.secret().empty() && after.revoked.contains(rotation::short_fingerprint(ca)))
        given_up_cas_.push_back(ca);
    }
  }
}

void Judge::on_target_written(const Role& role, const rotation::Target& before) {
  const rotation::Target& target = model_.target(before.id);
  for (std::size_t index = 0; index < target.client_configs.size(); ++index) {
    const rotation::ClientConfig& config = target.client_configs[index];
    const pki::Bundle& old_bundle = before.client_configs[index].bundle;
    if (config.bundle == old_bundle) continue;
    if (!secrets_[role.spec.secret_id()].hosts.contains(config.host))
      return fail("someone else's entry changed");
    std::set<std::string>& claimed = secrets_[role.spec.secret_id()].claimed;
    if (role.spec.secret_id() != right_role(model_.backends.at(config.host), model_).spec.secret_id()) {
      contested_.insert(config.host);
      // Naming one Service of an installation makes its CA look like ours in its other Services' entries too.
      const auto shares_backend = [&](const std::string& host) {
        return model_.backends.contains(host) && model_.backends.at(host) == model_.backends.at(config.host);
      };
      if (std::ranges::any_of(role.spec.certificate.names, shares_backend) || !names_a_config(role))
        claimed.insert(config.host);
    }
    if (!names_host(role, config.host) && !claimed.contains(config.host) && names_a_config(role) &&
        is_served_by_another(role, &config, old_bundle))
      fail("an entry changed whose Service another Secret serves");
    if (role.spec.adopt) adopted_ = pki::merged(adopted_, pki::without(config.bundle, old_bundle));
    check_revoked_stay_out(role, config, old_bundle);
    EntryHistory& history = histories_[&config];
    history.removed_by_outsider = pki::without(history.removed_by_outsider, config.bundle);
    for (const pki::Certificate& ca : config.bundle)
      history.first_added.emplace(ca.fingerprint(), model_.elapsed);
    for (const Duty& duty : duties_) {
      if (duty.config == &config) check(duty);
    }
  }
}

void Judge::check_revoked_stay_out(const Role& role, const rotation::ClientConfig& config,
                                   const pki::Bundle& old_bundle) {
  SecretHistory& history = secrets_[role.spec.secret_id()];
  // A backup may hold any CA.
  if (history.was_replaced) return;
  pki::Bundle& removed = history.revoked_from[&config];
  for (const pki::Certificate& ca : pki::without(config.bundle, old_bundle)) {
    if (pki::contains(removed, ca)) fail("a revoked CA came back");
  }
  for (const pki::Certificate& ca : pki::without(old_bundle, config.bundle)) {
    if (revoked_.contains(rotation::short_fingerprint(ca)) && ca.validity().end > model_.now() + widest_skew)
      removed.push_back(ca);
  }
}

bool Judge::names_a_config(const Role& role) const {
  return std::ranges::any_of(role.spec.certificate.names,
                             [&](const auto& name) { return model_.backends.contains(name); });
}

bool Judge::is_served_by_another(const Role& role, ConfigPointer config, const pki::Bundle& bundle) const {
  // A Secret that has also been used for a host that the flags name looks like an earlier one of this
  // webhook.
  const auto is_distinct = [&](const std::string& secret) {
    return std::ranges::none_of(secrets_.at(secret).hosts,
                                [&](const auto& host) { return names_host(role, host); });
  };
  return std::ranges::any_of(duties_, [&](const Duty& duty) {
    return duty.config == config && model_.backends.at(config->host) != role.installation &&
           is_distinct(duty.secret) && duty.chain.trusted_until(bundle, model_.now() + widest_skew);
  });
}

// The one server reloads its files, and so needs the previous certificate no more.
void Judge::on_files_written(const Role& role) {
  std::erase_if(duties_, [](const Duty& duty) { return duty.secret.empty(); });
  owe(model_.directory.current.chain.value(), "", served_configs(role, role.named), 0);
}

void Judge::on_success(const Role& role, const rotation::SecretState& given, int pod) {
  const auto& chain = given.current.chain;
  if (!chain) return fail("a run exited 0 with no certificate");
  for (const std::string& name : role.spec.certificate.names) {
    if (!chain->leaf().covers(name)) fail("a run exited 0 without the name " + name);
  }
  const std::string secret = role.spec.secret_id();
  if (secret.empty()) return;
  if (pod != 0 || model_.deployments.empty()) owe(*chain, secret, served_configs(role, role.named), pod);
  if (given.resource_version != model_.secrets[secret].stored.resource_version) return;
  // A run that could not write the Secret warns that its targets are not on record.
  rotation::TargetIds known_targets = role.named;
  std::erase_if(known_targets, [&](const rotation::TargetId& id) {
    return !given.known_targets.contains(id) || model_.target(id).presence == rotation::Presence::absent;
  });
  secrets_[secret].in_service.merge(served_configs(role, known_targets));
}

void Judge::on_secret_replaced(const std::string& name) {
  SecretHistory& history = secrets_[name];
  history.in_service.clear();
  history.was_replaced = true;
  remember_certificates(name);
  // A backup that brings back a revoked certificate does not undo its revocation.
  const rotation::SecretState& stored = model_.secrets[name].stored;
  for (const pki::ParsedKeyPair* pair : {&stored.current, &stored.next}) {
    if (!pair->chain) continue;
    for (const pki::Certificate& ca : pair->chain->root_cas_in(stored.ca_bundle, model_.now())) {
      if (revoked_.contains(rotation::short_fingerprint(ca))) history.given_up.insert(pair->fingerprint());
    }
  }
}

void Judge::on_bundles_removed(const rotation::Target& before) {
  const rotation::Target& target = model_.target(before.id);
  for (std::size_t index = 0; index < target.client_configs.size(); ++index) {
    const rotation::ClientConfig& config = target.client_configs[index];
    pki::Bundle& removed = histories_[&config].removed_by_outsider;
    removed = pki::merged(removed, pki::without(before.client_configs[index].bundle, config.bundle));
  }
}

void Judge::on_target_deleted(const rotation::Target& before) {
  on_bundles_removed(before);
  for (const rotation::ClientConfig& config : model_.target(before.id).client_configs) {
    for (auto& [name, history] : secrets_) history.in_service.erase(&config);
  }
}

void Judge::on_service_moved(const std::string& host) {
  std::erase_if(duties_, [&](const Duty& duty) { return duty.config->host == host; });
  for (auto& [name, history] : secrets_)
    std::erase_if(history.in_service, [&](ConfigPointer config) { return config->host == host; });
}

void Judge::on_pod_gone(int pod) {
  std::erase_if(duties_, [&](const Duty& duty) { return duty.pod == pod; });
}

Judge::ConfigPointers Judge::served_configs(const Role& role, const rotation::TargetIds& ids) const {
  ConfigPointers client_configs;
  for (const rotation::TargetId& id : ids) {
    for (const rotation::ClientConfig& config : model_.target(id).client_configs) {
      if (names_host(role, config.host) && model_.backends.at(config.host) == role.installation)
        client_configs.insert(&config);
    }
  }
  return client_configs;
}

void Judge::owe(const pki::Chain& chain, const std::string& secret, const ConfigPointers& client_configs,
                int pod) {
  for (const ConfigPointer config : client_configs)
    check(duties_.emplace_back(Duty{chain, secret, config, pod}));
}

void Judge::check(const Duty& duty) {
  if (duty.chain.trusted_until(duty.config->bundle, model_.now()) || is_excused(duty)) return;
  fail(fmt::format("an entry for {} does not trust certificate {:.6} from {}, which a pod may hold",
                   duty.config->host, duty.chain.leaf().fingerprint(),
                   duty.secret.empty() ? "the directory" : duty.secret));
}

bool Judge::is_excused(const Duty& duty) {
  const pki::Certificate& leaf = duty.chain.leaf();
  return leaf.validity().end <= model_.now() + widest_skew ||
         secrets_[duty.secret].given_up.contains(leaf.fingerprint()) ||
         duty.chain.trusted_until(given_up_cas_, model_.now()) ||
         duty.chain.trusted_until(histories_[duty.config].removed_by_outsider, model_.now());
}

}  // namespace webhook_init::sim
