#include "sim/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/log.hpp"
#include "base/text.hpp"

namespace webhook_init::sim {
namespace {

bool names_host(const Role& role, const std::string& host) {
  return pki::has_name(role.spec.certificate.names, host);
}

const pki::ParsedKeyPair& newest(const rotation::SecretState& stored) {
  return stored.next.chain ? stored.next : stored.current;
}

auto lifetime(const pki::Certificate& leaf) { return leaf.validity().end - leaf.validity().start; }

std::string untrusted(const pki::Chain& chain, const std::string& host) {
  return fmt::format("an entry for {} does not trust certificate {:.6}, which a pod may hold", host,
                     chain.leaf().fingerprint());
}

}  // namespace

void Judge::fail(std::string promise) {
  if (!violation_.empty()) return;
  log::info("BROKEN: {}", promise);
  violation_ = std::move(promise);
}

std::vector<Judge::Entry> Judge::entries_of(Installation installation) const {
  std::vector<Entry> entries;
  for (const rotation::Target& target : model_.targets) {
    for (const rotation::ClientConfig& config : target.client_configs) {
      if (target.presence == rotation::Presence::present && model_.leads_to(config.host, installation))
        entries.push_back({&target, &config});
    }
  }
  return entries;
}

// A certificate that is about to expire is beyond anyone's help.
bool Judge::works(const pki::Chain& chain, const rotation::ClientConfig& config) const {
  return chain.leaf().covers(config.host) &&
         chain.trusted_until(config.bundle, model_.now()) > model_.now() + widest_skew;
}

void Judge::on_start(const Role& role) {
  const pki::Names& names = role.spec.certificate.names;
  named_hosts_[role.spec.secret_id()].insert(names.begin(), names.end());
}

// Promise 5: only what is ours.

void Judge::on_secret_written(const Role& role, const Sight& sight, const Secret& before) {
  const rotation::Spec& spec = role.spec;
  Secret& secret = model_.secrets[spec.secret_id()];
  const rotation::SecretState& after = secret.stored;
  const bool replaced = after.current.fingerprint() != before.stored.current.fingerprint();
  log::info("{} now holds {:.6}, and has staged {:.6}", spec.secret_id(), after.current.fingerprint(),
            after.next.fingerprint());
  if (spec.adopt && std::exchange(secret.is_foreign, false))
    adopted_ = pki::merged(adopted_, before.stored.ca_bundle);
  if (secret.is_foreign && is_handed_over(before.stored)) secret.is_foreign = false;
  if (secret.is_foreign && replaced) fail("someone else's key changed");
  if (const std::string fault = fault_in_keys(before, secret); !fault.empty()) fail(fault);
  remember_flags(role, secret);
  check_omitted_flags(role, before, after);
  check_dropped_cas(role, pki::without(before.stored.ca_bundle, after.ca_bundle));
  if (replaced && after.current.chain) check_promotion(role, sight, before, *after.current.chain);
}

// Once --adopt has made a target trust a Secret that has no owner, it is this webhook's for any run.
bool Judge::is_handed_over(const rotation::SecretState& stored) const {
  return stored.provenance.controller.empty() && stored.provenance.other_issuer.empty() &&
         !pki::without(stored.ca_bundle, pki::without(stored.ca_bundle, adopted_)).empty();
}

void Judge::on_secret_uninstalled(const std::string& name, const Secret& before) {
  if (before.is_foreign) fail("someone else's key changed: it was deleted");
  on_secret_replaced(name);
}

void Judge::remember_flags(const Role& role, Secret& secret) {
  named_targets_[role.spec.secret_id()].insert(role.named.begin(), role.named.end());
  for (const std::string& service : role.spec.forget.services) secret.hosts.erase(service + ".ns.svc");
  if (role.spec.certificate.validity && role.spec.is_refresh()) secret.keeps_lifetime = false;
  for (const Entry& entry : entries_of(role.installation)) {
    if (!role.named.contains(entry.target->id) || !names_host(role, entry.config->host)) continue;
    secret.hosts.insert(entry.config->host);
  }
}

void Judge::check_omitted_flags(const Role& role, const Secret& before, const rotation::SecretState& after) {
  if (newest(after).fingerprint() == newest(before.stored).fingerprint()) return;
  model_.secrets[role.spec.secret_id()].keeps_lifetime = true;
  if (before.stored.provenance.format.empty() || !newest(before.stored).chain) return;
  const pki::Certificate& old_leaf = newest(before.stored).chain->leaf();
  const pki::Certificate& leaf = newest(after).chain->leaf();
  if (role.spec.certificate.key_type.empty() && leaf.key_type() != old_leaf.key_type())
    fail("an omitted flag changed the key type");
  if (role.spec.is_refresh() && !role.spec.certificate.validity && before.keeps_lifetime &&
      lifetime(leaf) != lifetime(old_leaf))
    fail("an omitted flag changed the lifetime");
}

// Promise 2: a certificate is trusted before any pod can get it.

void Judge::check_promotion(const Role& role, const Sight& sight, const Secret& before,
                            const pki::Chain& chain) {
  const std::string name = role.spec.secret_id();
  if (chain.leaf().validity().end <= model_.now() + widest_skew) return;
  for (const auto& [target, config] : entries_of(model_.owner_of(name, role.installation))) {
    const auto serves = [&, entry = config](const Pod& pod) {
      return pod.secret() == name && pod.chain && works(*pod.chain, *entry);
    };
    const bool in_use =
        std::ranges::any_of(model_.pods, serves) ||
        (before.stored.current.chain && !before.is_foreign && works(*before.stored.current.chain, *config));
    if (!in_use || is_unseen(target->id, sight)) continue;
    if (!chain.leaf().covers(config->host) || !chain.trusted_until(config->bundle, model_.now())) {
      if (!is_allowed_to_fail(chain, name, config))
        fail_promotion(untrusted(chain, config->host), role, sight, before, {target, config});
      continue;
    }
    const pki::Bundle roots = chain.root_cas_in(config->bundle, model_.now());
    const auto added = first_added_[config].find(roots.front().fingerprint());
    // A target that appears or is reset meanwhile must not put this off for ever.
    if (added == first_added_[config].end() || model_.elapsed - added->second >= propagation ||
        target->created_at > before.stored.changed_at || target_replaced_[target->id] > sight.start)
      continue;
    fail_promotion("a certificate was promoted before the API servers could see its CA", role, sight, before,
                   {target, config});
  }
}

// Unless the run could not know of that entry.
void Judge::fail_promotion(std::string promise, const Role& role, const Sight& sight, const Secret& before,
                           const Entry& entry) {
  const auto& [target, config] = entry;
  const std::string name = role.spec.secret_id();
  const Secret& secret = model_.secrets[name];
  const bool is_named = role.named.contains(target->id) && names_host(role, config->host);
  const bool is_known =
      secret.hosts.contains(config->host) && (role.may_list_targets() || secret.targets.contains(target->id));
  const bool was_never_named = !named_targets_[name].contains(target->id) && !role.may_list_targets();
  const bool is_overtaken =
      (!newest(before.stored).chain && std::stoi(target->resource_version) > sight.of(target->id)) ||
      stale_write_[target->id] > std::max(sight.of(target->id), sight.search);
  if ((!secret_replaced_.contains(name) && !was_never_named) || (!is_overtaken && (is_named || is_known)))
    return fail(std::move(promise));
  limits_met_.insert(is_overtaken ? Limit::secret_replaced_in_flight : Limit::unknown_to_record_and_flags);
}

// Promise 2: and for as long as a pod may serve it.

void Judge::check_dropped_cas(const Role& role, const pki::Bundle& dropped) {
  for (const pki::Certificate& ca : pki::unexpired(dropped, model_.now() + widest_skew)) {
    for (const Pod& pod : model_.pods) {
      if (pod.secret() == role.spec.secret_id() && pod.chain && !cut_off_.contains(ca.key_id()) &&
          !role.spec.cut_off_pods && pod.chain->trusted_until({ca}, model_.now() + widest_skew))
        fail(fmt::format("the Secret dropped the CA of pod {}, which a pod may hold", pod.id));
    }
  }
}

void Judge::on_listed(const Role& role, const Sight& sight, const std::vector<rotation::RevokedCa>& entries) {
  for (const rotation::RevokedCa& entry : entries) {
    const rotation::RevocationList list{{entry}};
    log::info("lists {} as revoked", entry.subject);
    listings_.push_back({role.spec.ns, list, ++model_.serial});
    if (role.spec.cut_off_pods) cut_off_.insert(entry.key_id);
    for (const Pod& pod : model_.pods) {
      if (role.spec.cut_off_pods || !pod.chain || pod.got_chain > sight.pods || pod.ns() != role.spec.ns)
        continue;
      for (const auto& [target, config] : entries_of(pod.pod_template.role.installation)) {
        if (works(*pod.chain,
                  {.host = config->host, .bundle = list.listed_in(config->bundle, {config->host})}))
          fail(fmt::format(
              "the CA of pod {} was revoked with no proof, for a certificate which a pod may hold", pod.id));
      }
    }
  }
}

void Judge::on_list_replaced() { listings_.clear(); }

bool Judge::was_listed_by(int serial, const pki::Certificate& ca, const std::string& host,
                          const Role& role) const {
  return role.spec.secret && std::ranges::any_of(listings_, [&](const Listing& each) {
           return each.ns == role.spec.ns && each.serial <= serial && each.entry.lists(ca, host);
         });
}

void Judge::on_target_written(const Role& role, const Sight& sight, const rotation::Target& before) {
  const std::string name = role.spec.secret_id();
  const rotation::Target& target = model_.target(before.id);
  const bool is_stale = secret_replaced_.contains(name) && secret_replaced_[name] > sight.secret;
  if (is_stale) stale_write_[target.id] = std::stoi(target.resource_version);
  for (std::size_t index = 0; index < target.client_configs.size(); ++index) {
    const rotation::ClientConfig& config = target.client_configs[index];
    const pki::Bundle& old_bundle = before.client_configs[index].bundle;
    if (config.bundle == old_bundle) continue;
    if (!named_hosts_[name].contains(config.host)) return fail("someone else's entry changed");
    for (const pki::Certificate& ca : pki::without(config.bundle, old_bundle)) {
      if (was_listed_by(sight.readings.at(target.id), ca, config.host, role)) fail("a revoked CA came back");
      if (role.spec.adopt) adopted_.push_back(ca);
      // An empty bundle failed every admission before, so there is nothing to wait for.
      if (!old_bundle.empty()) first_added_[&config].emplace(ca.fingerprint(), model_.elapsed);
      std::erase_if(removals_[&config], [&](const Removal& removal) { return removal.ca == ca; });
    }
    for (const pki::Certificate& ca : pki::without(old_bundle, config.bundle)) {
      removals_[&config].push_back(
          {ca, role.spec.cut_off_pods || cut_off_.contains(ca.key_id()),
           sight.revocations.lists(ca, config.host) && !pki::contains(sight.stored_cas, ca), is_stale, name});
    }
    check_trust_kept(config, before.client_configs[index]);
  }
}

void Judge::check_trust_kept(const rotation::ClientConfig& config, const rotation::ClientConfig& before) {
  const auto check = [&](const std::optional<pki::Chain>& chain, const std::string& secret,
                         Installation installation) {
    if (chain && model_.leads_to(config.host, installation) && works(*chain, before) &&
        !works(*chain, config) && !is_allowed_to_fail(*chain, secret, &config))
      fail(untrusted(*chain, config.host) + (secret.empty() ? " from the directory" : ""));
  };
  check(model_.directory.current.chain, "", Installation::laptop);
  for (const Pod& pod : model_.pods) check(pod.chain, pod.secret(), pod.pod_template.role.installation);
}

bool Judge::is_allowed_to_fail(const pki::Chain& chain, const std::string& secret, ConfigPointer config) {
  for (const Removal& removal : removals_[config]) {
    if (!chain.trusted_until({removal.ca}, model_.now())) continue;
    if (removal.cut_off ||
        (removal.at_once && (removal.secret == secret || removal.ca.secret() == removal.secret)))
      return true;
    if (removal.secret != secret || !removal.overtaken) continue;
    limits_met_.insert(Limit::secret_replaced_in_flight);
    return true;
  }
  return false;
}

// Promise 1: exit 0 means that it works.

void Judge::on_success(const Role& role, const Sight& sight, const rotation::Outcome& outcome,
                       const Pod* pod) {
  const rotation::SecretState& given = outcome.state.stored;
  const auto& chain = given.current.chain;
  if (!chain) return fail("a run exited 0 with no certificate");
  for (const std::string& name : role.spec.certificate.names) {
    if (!chain->leaf().covers(name)) fail("a run exited 0 without the name " + name);
  }
  const std::string name = role.spec.secret_id();
  named_targets_[name].insert(role.named.begin(), role.named.end());
  Secret* secret = name.empty() ? nullptr : &model_.secrets[name];
  const bool is_current = secret != nullptr && given.resource_version == secret->stored.resource_version;
  for (const auto& [target, config] : entries_of(role.installation)) {
    if (!role.named.contains(target->id) || !names_host(role, config->host) || is_unseen(target->id, sight))
      continue;
    // A Job's certificate may have been replaced and revoked by now, and no pod has it.
    const bool is_served = pod != nullptr || role.installation == Installation::laptop;
    if (is_served && chain->leaf().validity().end > model_.now() + widest_skew && !works(*chain, *config) &&
        !is_allowed_to_fail(*chain, name, config))
      fail(untrusted(*chain, config->host));
    // A run that could not write the Secret warns that its targets are not on record.
    if (!is_current || !given.record.targets.contains(target->id)) continue;
    secret->targets.insert(target->id);
    secret->hosts.insert(config->host);
  }
  if (role.spec.is_refresh() && secret != nullptr) check_revoked(role, sight, outcome);
}

// Promise 7: revoked means revoked.

void Judge::check_revoked(const Role& role, const Sight& sight, const rotation::Outcome& outcome) {
  const std::string name = role.spec.secret_id();
  const Secret& secret = model_.secrets[name];
  if (secret_replaced_.contains(name) && secret_replaced_[name] > sight.start) return;
  for (const auto& [target, config] : entries_of(role.installation)) {
    // What another run gives to this Secret after our last look at it is for the next `refresh`.
    const bool is_ours = names_host(role, config->host) ||
                         (secret.hosts.contains(config->host) && sight.served_hosts.contains(config->host));
    const bool is_recorded = secret.targets.contains(target->id) && sight.served_targets.contains(target->id);
    // Whoever restores a target, or has its write arrive after ours, leaves that to the next `refresh`.
    if (!is_ours || std::stoi(target->resource_version) > sight.of(target->id)) continue;
    if (role.spec.revoke && outcome.replaced && works(*outcome.replaced, *config))
      fail("--revoke exited 0, and the old key is still trusted");
    if (!role.spec.revoke && !role.named.contains(target->id) && !is_recorded) continue;
    for (const pki::Certificate& ca : pki::unexpired(config->bundle, model_.now() + widest_skew)) {
      if (was_listed_by(sight.start, ca, config->host, role))
        fail("refresh exited 0, and a revoked CA is still trusted");
    }
  }
}

}  // namespace webhook_init::sim
