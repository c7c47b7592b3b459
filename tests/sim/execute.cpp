#include "sim/execute.hpp"

#include "base/log.hpp"
#include "rotation/reconcile.hpp"
#include "rotation/renewal.hpp"
#include "rotation/stored_spec.hpp"
#include "sim/fake_pods.hpp"
#include "sim/fake_ports.hpp"

namespace webhook_init::sim {
namespace {

/// The flags as the protocol gets them. The judge goes by those that the user gave.
rotation::Spec distorted(rotation::Spec spec, Mutation mutation) {
  if (mutation == Mutation::no_settling) spec.settle = {};
  if (mutation == Mutation::default_lifetime && !spec.certificate.validity)
    spec.certificate.validity = rotation::default_validity;
  if (mutation == Mutation::default_key_type && spec.certificate.key_type.empty())
    spec.certificate.key_type = pki::default_key_type;
  if (mutation == Mutation::key_type_both_ways && !spec.certificate.key_type.empty())
    spec.mode = rotation::Mode::refresh;
  return spec;
}

void run(Process& process) {
  Simulation& sim = process.sim;
  rotation::Spec spec = distorted(process.role.spec, sim.mutation);
  // Every `run` here starts a pod.
  if (spec.is_run() && spec.secret) spec.directory.path = "certs";
  std::optional<DirectoryStore> directory;
  if (spec.storage() == rotation::Storage::directory) directory.emplace(process);
  SecretStore secret(process);
  if (spec.scope == rotation::Scope::secret) spec = rotation::completed_from_secret(spec, secret.fetch());
  Targets targets(process, directory ? nullptr : &secret);
  Issuer issuer(process, spec);
  Revocations revocations(process);
  Pods pods(process, spec);
  Deadline deadline(process, 2min);
  rotation::Ports ports{.targets = targets,
                        .store = directory ? static_cast<rotation::Store&>(*directory) : secret,
                        .issuer = issuer,
                        .now = [&] { return process.now(); },
                        .revocations = directory ? nullptr : &revocations,
                        .pods = directory ? nullptr : &pods,
                        .check_permissions = [](const rotation::State&, const rotation::Spec&) {},
                        .prepare = [](const rotation::State&) { return std::nullopt; }};
  ports.deliver = [&](const rotation::State& state) {
    if (directory && sim.mutation != Mutation::files_after_pruning) directory->write_files(state.stored);
    if (!spec.touch_pods.empty()) pods.touch();
  };
  if (sim.mutation == Mutation::issuer_before_repair) issuer.read(process.now());
  sim.judge.on_start(process.role);
  const rotation::Outcome outcome = rotation::reconcile(ports, spec, deadline);
  const rotation::SecretState& given = outcome.state.stored;
  if (directory) directory->write_files(given);
  log::info("exits 0 with {:.6}", given.current.fingerprint());
  Pod* pod = sim.model.pod(process.pod);
  if (pod != nullptr) sim.model.serve(*pod, given.current.chain);
  sim.judge.on_success(process.role, process.sight, outcome, pod);
}

void mount(Process& process) {
  Model& model = process.sim.model;
  for (int attempt = 0; attempt < 10; ++attempt) {
    process.sleep(attempt == 0 ? 0s : 2s);
    if (model.mount(*model.pod(process.pod))) return;
  }
  throw TimedOut("the Secret has no certificate to mount");
}

// Its own code needs an API server, so this only makes its deletions, for the runs to race against.
void uninstall(Process& process) {
  Simulation& sim = process.sim;
  process.travel();
  // The one configuration that calls nobody else.
  if (process.role.named.contains(second)) delete_target(sim, sim.model.target(second));
  process.travel();
  const std::string name = process.role.spec.secret_id();
  if (!sim.model.secrets[name].managed) return;
  log::info("deletes {}", name);
  const Secret before = std::exchange(sim.model.secrets[name], {});
  sim.judge.on_secret_uninstalled(name, before);
}

}  // namespace

void execute(Process& process) {
  if (process.role.mounts) return mount(process);
  process.role.uninstall ? uninstall(process) : run(process);
}

void delete_target(Simulation& sim, rotation::Target& target) {
  log::info("{} is deleted", describe(target.id));
  target.presence = rotation::Presence::absent;
  for (rotation::ClientConfig& config : target.client_configs) config.bundle.clear();
  sim.model.bump_version(target);
  sim.judge.on_target_replaced(target.id);
}

void renew_outside(Simulation& sim, const std::string& name) {
  Model& model = sim.model;
  const pki::Issued issued = model.certificates.issue(
      {{hook, extra}, "ecdsa-p256", model.now(), model.now() + 30 * 24h}, model.company_ca);
  log::info("the outside issuer puts {:.6} into {}, from {}", issued.key_pair.chain.leaf().fingerprint(),
            name, issued.root_ca.subject());
  model.put_secret(name,
                   {.stored = {.current = pki::ParsedKeyPair::holding(issued.key_pair),
                               .ca_bundle = {issued.root_ca},
                               .provenance = {.other_issuer = "cert-manager",
                                              .certificate = "hook-tls",
                                              .holds_key = true}},
                    .is_foreign = true},
                   true);
  sim.judge.on_issued_outside(name, issued.key_pair.chain.leaf().names());
  sim.judge.on_secret_replaced(name);
}

}  // namespace webhook_init::sim
