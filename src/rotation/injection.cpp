#include "rotation/injection.hpp"

#include <set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace webhook_init::rotation {
namespace {

using Notes = std::set<std::string>;

/// What writing `bundle` does to `config`; nothing if it needs no write.
Notes differences(const ClientConfig& config, const pki::Bundle& bundle, Time now) {
  Notes notes;
  const std::size_t added = pki::without(bundle, config.bundle).size();
  const pki::Bundle removed = pki::without(config.bundle, bundle);
  const std::size_t revoked = pki::unexpired(removed, now).size();
  if (added > 0) notes.insert(fmt::format("added {} that it lacked", counted(added, "CA")));
  if (revoked > 0) notes.insert("removed " + counted(revoked, "older CA"));
  if (removed.size() > revoked) notes.insert("dropped " + counted(removed.size() - revoked, "expired CA"));
  if (!config.defect.empty()) notes.insert("cleared " + config.defect);
  return notes;
}

void check_bound(const ClientConfigRef& ref, const pki::Bundle& bundle, const Spec& spec) {
  const bool will_shrink = spec.revoke || spec.storage() == Storage::directory;
  if (will_shrink || bundle.size() <= std::max(limits::bundle_certificates, ref.config->bundle.size()))
    return;
  throw Error(reason::limit_exceeded, "the caBundle of {} would hold more than the limit of {} certificates",
              describe(ref), limits::bundle_certificates)
      .with_remedy("`refresh --force --revoke --restart KIND/NAME` removes the older ones");
}

}  // namespace

std::optional<Reason> bundle_problem(const ClientConfig& config, const State& state) {
  if (!config.defect.empty()) return reason::bundle_invalid;
  if (config.bundle.empty()) return reason::bundle_empty;
  const auto& chain = state.stored.current.chain;
  if (chain && chain->trusted_until(config.bundle, state.now)) return std::nullopt;
  return reason::bundle_untrusted;
}

pki::Bundle publishable_cas(const State& state, const std::string& host) {
  const pki::Bundle stored = pki::unexpired(state.stored.ca_bundle, state.now);
  return pki::without(stored, state.revocations.listed_in(stored, {host}));
}

std::vector<Change> changes(const ClientConfigRefs& refs, const State& state, const Spec& spec,
                            const Removals& removals) {
  const pki::Names served = served_names(state, spec);
  std::vector<Change> all(state.targets.size());
  std::vector<Notes> notes(state.targets.size());
  for (const ClientConfigRef& ref : refs) {
    if (!ref.writable) continue;
    const ClientConfig& config = *ref.config;
    pki::Bundle bundle = pki::unexpired(config.bundle, state.now);
    if (const auto found = removals.find(&config); found != removals.end())
      bundle = pki::without(std::move(bundle), found->second);
    if (pki::has_name(served, config.host))
      bundle = pki::merged(std::move(bundle), publishable_cas(state, config.host));
    Notes effect = differences(config, bundle, state.now);
    if (!ref.target->pending.empty()) effect.insert(ref.target->pending);
    if (effect.empty()) continue;
    check_bound(ref, bundle, spec);
    const auto index = static_cast<std::size_t>(ref.target - state.targets.data());
    all[index].client_configs.push_back(
        {static_cast<std::size_t>(&config - ref.target->client_configs.data()), bundle});
    notes[index].merge(effect);
    if (const auto problem = bundle_problem(config, state)) all[index].reason = *problem;
  }
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Target& target = state.targets[index];
    if (target.presence == Presence::no_webhook && !target.pending.empty())
      notes[index].insert(target.pending);
    all[index].target = index;
    all[index].summary = join({notes[index].begin(), notes[index].end()});
  }
  std::erase_if(all, [](const Change& change) { return change.summary.empty(); });
  return all;
}

bool is_repair(const Change& change, const State& state) {
  const Target& target = state.targets[change.target];
  const bool settled = state.now - std::chrono::minutes(1) > state.stored.changed_at;
  return !change.reason.code.empty() && state.stored.current.chain && (target.edited || settled);
}

void apply(const Change& change, std::string resource_version, Target& target) {
  target.resource_version = std::move(resource_version);
  target.pending.clear();
  target.overwritten.clear();
  for (const auto& [index, bundle] : change.client_configs) {
    target.client_configs[index].bundle = bundle;
    target.client_configs[index].defect.clear();
  }
}

}  // namespace webhook_init::rotation
