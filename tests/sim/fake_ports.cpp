#include "sim/fake_ports.hpp"

#include "base/error.hpp"
#include "sim/execute.hpp"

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
  process_.sight.secret = sim_.model.serial;
  process_.sight.stored_cas = last_.stored.ca_bundle;
  process_.sight.served_hosts = live.hosts;
  process_.sight.served_targets = live.targets;
  distort_read(last_.stored);
  return last_.stored;
}

void SecretStore::distort_read(rotation::SecretState& stored) const {
  if (sim_.mutation == Mutation::any_secret_is_ours) stored.provenance.holds_key = false;
  if (sim_.mutation == Mutation::names_forgotten && process_.role.spec.scope == rotation::Scope::flags)
    stored.record.names = process_.role.spec.certificate.names;
  if (sim_.mutation == Mutation::copy_is_original)
    stored.record.secret = stored.provenance.issued_for = process_.role.spec.secret_id();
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
        sim_.judge.on_secret_written(process_.role, process_.sight, before);
        if (sim_.mutation == Mutation::targets_unrecorded) live.stored.record.targets.clear();
        process_.sight.secret = model.serial;
        process_.sight.stored_cas = stored.ca_bundle;
        stored.changed_at = live.stored.changed_at;
        stored.resource_version = live.stored.resource_version;
        if (model.encodes_secrets) adapters::remember_write(last_, stored, patch);
        last_.stored = stored;
      });
  return write_error;
}

DirectoryStore::DirectoryStore(Process& process)
    : process_(process), is_laptops_(process.role.installation == Installation::laptop) {
  if (!is_laptops_) return;
  Model& model = process.sim.model;
  while (model.directory_locked) process.sleep(1s);
  model.directory_locked = true;
  stored_ = model.directory;
}

DirectoryStore::~DirectoryStore() {
  if (is_laptops_) process_.sim.model.directory_locked = false;
}

std::optional<WriteError> DirectoryStore::write(rotation::SecretState& stored) {
  stored_ = stored;
  return std::nullopt;
}

void DirectoryStore::write_files(const rotation::SecretState& stored) {
  Model& model = process_.sim.model;
  if (!is_laptops_ || has_same_data(stored, model.directory)) return;
  process_.travel();
  ++model.writes;
  model.directory = {.current = stored.current, .ca_bundle = stored.ca_bundle};
}

rotation::Target Targets::fetch(const rotation::TargetId& id) {
  process_.travel();
  process_.sight.readings[id] = process_.sight.targets[id] = sim_.model.serial;
  rotation::Target target = sim_.model.target(id);
  const Role& role = process_.role;
  target.labelled = role.named.contains(id) && !role.spec.targets.selector.empty();
  target.origin = target.labelled           ? rotation::Origin::selected
                  : role.named.contains(id) ? rotation::Origin::named
                                            : rotation::Origin::known;
  if (target.presence == rotation::Presence::absent) target.client_configs.clear();
  return target;
}

std::vector<rotation::Target> Targets::read(const rotation::TargetIds& known_targets) {
  const Role& role = process_.role;
  if (sim_.mutation == Mutation::secret_read_first && store_ != nullptr) store_->fetch();
  std::vector<rotation::Target> state;
  if (role.forbidden_target) {
    const Error forbidden(reason::permission_denied, "a target is forbidden");
    if (sim_.mutation == Mutation::targets_before_repair) throw Error(forbidden);
    state.push_back({.id = {rotation::Kind::apiservice, "forbidden"},
                     .presence = rotation::Presence::forbidden,
                     .error = forbidden});
  }
  for (const rotation::Target& live : sim_.model.targets) {
    if (role.named.contains(live.id) || known_targets.contains(live.id)) state.push_back(fetch(live.id));
  }
  return state;
}

void Targets::read_again(std::span<rotation::Target* const> targets) {
  for (rotation::Target* target : targets) *target = fetch(target->id);
}

std::vector<rotation::Target> Targets::list(const std::string& selector) {
  process_.travel();
  std::vector<rotation::Target> found;
  for (const rotation::Target& live : sim_.model.targets) {
    if (!selector.empty() && live.id != shared && live.id != second) continue;
    if (selector.empty() && sim_.mutation != Mutation::no_search) {
      // What was read before is still judged by that reading.
      process_.sight.targets.emplace(live.id, sim_.model.serial);
      process_.sight.search = sim_.model.serial;
    }
    if (live.presence != rotation::Presence::present || sim_.mutation == Mutation::no_search) continue;
    found.emplace_back(live).origin = rotation::Origin::known;
  }
  return found;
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
  sim_.judge.on_target_written(process_.role, process_.sight, before);
  process_.sight.targets[live.id] = sim_.model.serial;
}

rotation::RevocationList Revocations::read() {
  process_.travel();
  if (process_.sim.mutation == Mutation::list_unread && !process_.role.spec.revoke) return {};
  return process_.sight.revocations = process_.sim.model.revocations[process_.role.spec.ns];
}

std::optional<WriteError> Revocations::add(const rotation::RevocationList& list,
                                           const std::vector<rotation::RevokedCa>& entries) {
  process_.travel();
  rotation::RevocationList& live = process_.sim.model.revocations[process_.role.spec.ns];
  return process_.attempt(list.resource_version.empty() == live.resource_version.empty(), [&] {
    live.entries.insert(live.entries.end(), entries.begin(), entries.end());
    live.resource_version = "1";
    process_.sim.judge.on_listed(process_.role, process_.sight, entries);
  });
}

rotation::IssuerStatus Issuer::read(Time /*now*/) {
  Model& model = process_.sim.model;
  if (process_.role.broken_issuer) throw Error(reason::issuer_invalid, "the issuer is broken");
  if (spec_.storage() == rotation::Storage::cert_manager)
    return {.needs_request = model.secrets[spec_.secret_id()].stored.resource_version.empty()};
  if (!std::holds_alternative<rotation::CaIssuer>(spec_.issuer)) return {};
  company_ca_ = model.company_ca;
  const pki::Authority& authority = CertificatePool::authority(*company_ca_);
  return {.path = {authority.root_ca}, .end = authority.end()};
}

std::optional<WriteError> Issuer::request() {
  process_.travel();
  renew_outside(process_.sim, spec_.secret_id());
  return WriteError{.message = "cert-manager to issue"};
}

pki::Issued Issuer::issue(const pki::Request& request) {
  return process_.sim.model.certificates.issue(request, company_ca_);
}

}  // namespace webhook_init::sim
