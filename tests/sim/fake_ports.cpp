#include "sim/fake_ports.hpp"

#include "base/error.hpp"

namespace webhook_init::sim {
namespace {

bool has_same_data(const rotation::SecretState& one, const rotation::SecretState& other) {
  return one.current.fingerprint() == other.current.fingerprint() &&
         one.next.fingerprint() == other.next.fingerprint() && one.ca_bundle == other.ca_bundle;
}

}  // namespace

rotation::SecretState SecretStore::fetch() {
  process_.travel();
  const Secret& live = sim_.model.secrets[process_.role.spec.secret_id()];
  if (!sim_.model.encodes_secrets) {
    last_.stored = live.stored;
  } else if (live.stored.resource_version.empty() || live.stored.resource_version != decoded_version_) {
    last_ = decode(live, process_.role.key_names);
    decoded_version_ = live.stored.resource_version;
  }
  distort_read(last_.stored);
  return last_.stored;
}

void SecretStore::distort_read(rotation::SecretState& stored) const {
  if (sim_.mutation == Mutation::any_secret_is_ours) stored.provenance.holds_key = false;
  if (sim_.mutation == Mutation::copy_is_original)
    stored.provenance.issued_for = process_.role.spec.secret_id();
  if (sim_.mutation == Mutation::revocation_without_list) stored.revoked.clear();
}

json::object SecretStore::patch_for(const rotation::SecretState& stored) const {
  const rotation::KeyNames& key_names = process_.role.key_names;
  json::object patch = adapters::secret_changes(last_, stored, {.key_names = key_names});
  if (sim_.mutation == Mutation::only_own_secret_keys && key_names.certificate.empty())
    object_in(patch, "data").erase(other_key_names.certificate);
  return patch;
}

std::optional<WriteError> SecretStore::write(rotation::SecretState& stored) {
  process_.travel();
  if (process_.role.dies_after_slow_write) process_.sleep(10s);
  if (sim_.mutation == Mutation::no_staging && !stored.next.empty())
    stored.current = std::exchange(stored.next, {});
  Model& model = sim_.model;
  const std::string name = process_.role.spec.secret_id();
  Secret& live = model.secrets[name];
  const bool is_current = stored.resource_version == live.stored.resource_version;
  const bool changes_data = !has_same_data(stored, live.stored);
  auto write_error =
      process_.attempt(is_current || sim_.mutation == Mutation::unconditional_secret_write, [&] {
        const Secret before = live;
        const json::object patch = model.encodes_secrets ? patch_for(stored) : json::object();
        model.put_secret(name, model.encodes_secrets ? patched(live, patch) : overwritten(live, stored),
                         changes_data);
        if (sim_.mutation == Mutation::no_record) live.stored.known_targets.clear();
        if (sim_.mutation == Mutation::dropped_in_one_step) live.stored.leaving.clear();
        sim_.judge.on_secret_written(process_.role, before);
        stored.resource_version = live.stored.resource_version;
        if (model.encodes_secrets) adapters::remember_write(last_, stored, patch);
        last_.stored = stored;
      });
  if (process_.role.dies_after_slow_write) throw Error(reason::internal_error, "killed");
  if (!write_error && changes_data) stored.changed_at = process_.now();
  return write_error;
}

DirectoryStore::DirectoryStore(Process& process) : process_(process) {
  Model& model = process.sim.model;
  while (model.directory_locked) process.sleep(1s);
  model.directory_locked = true;
  stored_ = model.directory;
}

std::optional<WriteError> DirectoryStore::write(rotation::SecretState& stored) {
  stored_ = stored;
  return std::nullopt;
}

void DirectoryStore::write_files(const rotation::SecretState& stored) {
  Model& model = process_.sim.model;
  if (has_same_data(stored, model.directory)) return;
  process_.travel();
  ++model.writes;
  model.directory = {.current = stored.current, .ca_bundle = stored.ca_bundle};
  process_.sim.judge.on_files_written(process_.role);
}

std::vector<rotation::Target> Targets::read(const rotation::TargetIds& known_targets) {
  const Role& role = process_.role;
  if (sim_.mutation == Mutation::secret_read_first && store_ != nullptr) store_->fetch();
  std::vector<rotation::Target> state;
  if (role.forbidden_target) {
    if (sim_.mutation == Mutation::targets_before_repair)
      throw Error(reason::internal_error, "{}", target_failure);
    state.push_back({.id = {rotation::Kind::apiservice, "forbidden"},
                     .presence = rotation::Presence::forbidden,
                     .error = std::string(target_failure)});
  }
  for (const rotation::Target& live : sim_.model.targets) {
    const bool named = role.named.contains(live.id);
    if (!named && !known_targets.contains(live.id)) continue;
    process_.travel();
    rotation::Target& target = state.emplace_back(live);
    target.origin = named ? rotation::Origin::named : rotation::Origin::known;
    if (live.presence == rotation::Presence::absent) target.client_configs.clear();
  }
  return state;
}

void Targets::read_again(std::span<rotation::Target* const> targets) {
  for (rotation::Target* target : targets) {
    process_.travel();
    const rotation::Origin origin = target->origin;
    *target = sim_.model.target(target->id);
    target->origin = origin;
    if (target->presence == rotation::Presence::absent) target->client_configs.clear();
  }
}

std::optional<WriteError> Targets::write(const std::vector<rotation::Target>& targets,
                                         std::span<const rotation::Change> changes,
                                         const OnWritten& written) {
  std::optional<WriteError> worst;
  for (const rotation::Change& change : changes) {
    const rotation::Target& state = targets[change.target];
    rotation::Target& live = sim_.model.target(state.id);
    std::string resource_version;
    process_.travel();
    auto write_error = process_.attempt(state.resource_version == live.resource_version ||
                                            sim_.mutation == Mutation::unconditional_target_write,
                                        [&] {
                                          apply(change, live);
                                          resource_version = live.resource_version;
                                        });
    if (write_error) keep_worst(worst, *write_error);
    if (!write_error) written(change, resource_version);
  }
  return worst;
}

void Targets::apply(const rotation::Change& change, rotation::Target& live) {
  const rotation::Target before = live;
  const bool replaces = sim_.mutation == Mutation::publishing_replaces && store_ != nullptr;
  for (const auto& [config, bundle] : change.client_configs)
    live.client_configs[config].bundle = replaces ? store_->last_read().ca_bundle : bundle;
  sim_.model.bump_version(live);
  sim_.judge.on_target_written(process_.role, before);
}

rotation::IssuerStatus Issuer::read(Time /*now*/) {
  if (process_.role.broken_issuer) throw Error(reason::internal_error, "{}", issuer_failure);
  return {};
}

pki::Issued Issuer::issue(const pki::Request& request) {
  pki::Request asked = request;
  if (process_.sim.mutation == Mutation::names_forgotten) asked.names = process_.role.spec.certificate.names;
  // Only its CAs show that another Secret serves an entry.
  if (process_.sim.mutation == Mutation::moved_service_kept) asked.secret.clear();
  return process_.sim.model.certificates.issue(asked);
}

}  // namespace webhook_init::sim
