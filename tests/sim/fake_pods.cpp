#include "sim/fake_pods.hpp"

#include "base/log.hpp"
#include "rotation/reach.hpp"

namespace webhook_init::sim {

rotation::PodState Pods::state_of(const PodTemplate& pod_template) const {
  const auto stamp = pod_template.stamps.find(spec_.secret_id());
  return {.secrets = {pod_template.role.spec.secret_id()},
          .stamp = stamp == pod_template.stamps.end() ? rotation::Stamp() : stamp->second};
}

rotation::PodState Pods::state_of(const Pod& pod) const {
  rotation::PodState state = state_of(pod.pod_template);
  state.name = fmt::format("pod {}", pod.id);
  state.created_at = sim_.mutation == Mutation::every_pod_is_new ? Time::max() : pod.created_at;
  state.started_at = pod.started_at;
  state.terminating = pod.is_terminating;
  if (spec_.restarts() && pod.owner == process_.role.installation) state.workload = own_deployment;
  for (const auto& [host, installation] : sim_.model.backends) {
    if (installation == pod.pod_template.role.installation)
      state.services[rotation::service_of(host)->name][443] = std::to_string(pod.id);
  }
  return state;
}

// As a Deployment's status does, this leaves out the pods that are terminating.
rotation::WorkloadState Pods::read_deployment() const {
  const auto found = sim_.model.deployments.find(process_.role.installation);
  if (found == sim_.model.deployments.end())
    return {own_deployment, Error(reason::workload_unusable, "no Deployment")};
  const Deployment& deployment = found->second;
  rotation::WorkloadState state{.id = own_deployment,
                                .resource_version = std::to_string(deployment.pod_template.revision),
                                .pod_template = state_of(deployment.pod_template),
                                .has_only_new_pods = true};
  int available = 0;
  for (const Pod& pod : sim_.model.pods) {
    if (pod.owner != found->first || pod.is_terminating) continue;
    ++state.existing_pods;
    available += pod.started_at ? 1 : 0;
    if (pod.pod_template.revision != deployment.pod_template.revision) state.has_only_new_pods = false;
  }
  if (!state.has_only_new_pods || available < deployment.replicas) state.unfinished = "it is unfinished";
  return state;
}

bool Pods::is_hidden(const Pod& pod) const {
  return pod.ns() != spec_.ns ||
         (sim_.mutation == Mutation::terminating_pods_ignored && pod.is_terminating) ||
         (sim_.mutation == Mutation::other_pods_ignored && !pod.owner) ||
         (sim_.mutation == Mutation::other_secrets_pods_ignored && pod.secret() != spec_.secret_id());
}

rotation::PodsState Pods::read(rotation::PodDetail detail) {
  rotation::PodsState state{.detail = detail};
  if (spec_.restarts()) {
    process_.travel();
    state.workloads.push_back(read_deployment());
  }
  if (detail == rotation::PodDetail::workloads) return state;
  process_.travel();
  process_.sight.pods = sim_.model.serial;
  state.selecting_services = {"hook", "extra", "two"};
  for (const Pod& pod : sim_.model.pods) {
    if (!is_hidden(pod)) state.pods.push_back(state_of(pod));
  }
  return state;
}

std::optional<pki::Chain> Pods::probe(const std::string& address) {
  if (!sim_.model.pods_are_reachable) return std::nullopt;
  process_.travel();
  if (sim_.mutation == Mutation::any_handshake_is_proof)
    return sim_.model.secrets[spec_.secret_id()].stored.current.chain;
  const Pod* pod = sim_.model.pod(std::stoi(address));
  return pod == nullptr ? std::nullopt : pod->chain;
}

std::optional<WriteError> Pods::restart(const rotation::WorkloadState& workload,
                                        const rotation::Stamp& stamp) {
  process_.travel();
  PodTemplate& live = sim_.model.deployments.at(process_.role.installation).pod_template;
  return process_.attempt(workload.resource_version == std::to_string(live.revision), [&] {
    live.stamps[spec_.secret_id()] = stamp;
    live.revision = ++sim_.model.serial;
  });
}

void Pods::touch() {
  process_.travel();
  for (Pod& pod : sim_.model.pods) {
    if (pod.pod_template.role.mounts && pod.chain && pod.secret() == spec_.secret_id() &&
        sim_.model.servers_reload)
      sim_.model.mount(pod);
  }
}

}  // namespace webhook_init::sim
