#include "sim/scheduler.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "sim/scenario.hpp"
#include "sim/trace.hpp"

namespace webhook_init::sim {

void Scheduler::launch(const Role& role) {
  const bool is_pod = role.spec.is_run() && !role.uninstall && role.spec.secret;
  if (is_pod && model_.follows_pods) return create_pod({.role = role}, std::nullopt);
  start(role, 0, {});
}

void Scheduler::create_pod(const PodTemplate& pod_template, std::optional<Installation> owner) {
  const int id = ++model_.serial;
  model_.pods.push_back({.id = id, .owner = owner, .pod_template = pod_template, .created_at = model_.now()});
  if (!owner && sim_.dice.percent(60))
    model_.pods.back().ends_at = model_.elapsed + Duration(sim_.dice.below(40'000));
  log::info("creates pod {}{}", id, owner ? " for the Deployment" : "");
  start(pod_template.role, id, Duration(sim_.dice.below(1000)));
}

void Scheduler::start(const Role& role, int pod, Duration delay) {
  const Process& process = processes_.emplace_back(sim_, role, pod, model_.elapsed + delay);
  if (trace::enabled) log::info("starts process {}: {}", process.id, command_line(role));
}

void Scheduler::reconcile() {
  for (const auto& [installation, deployment] : model_.deployments) reconcile(installation, deployment);
  model_.pods.remove_if([&](const Pod& pod) {
    if (!pod.ends_at || *pod.ends_at > model_.elapsed) return false;
    log::info("pod {} is gone", pod.id);
    return true;
  });
}

void Scheduler::reconcile(Installation installation, const Deployment& deployment) {
  int updated = 0;
  int available = 0;
  for (const Pod& pod : model_.pods) {
    if (pod.owner != installation || pod.is_terminating ||
        pod.pod_template.revision != deployment.pod_template.revision)
      continue;
    ++updated;
    available += pod.started_at ? 1 : 0;
  }
  for (; updated < deployment.replicas; ++updated) create_pod(deployment.pod_template, installation);
  if (available < deployment.replicas) return;
  for (Pod& pod : model_.pods) {
    if (pod.owner == installation && !pod.is_terminating &&
        pod.pod_template.revision != deployment.pod_template.revision)
      model_.end_within(pod, Duration(sim_.dice.below(5000)));
  }
}

std::optional<Duration> Scheduler::next_due() const {
  if (processes_.empty()) return std::nullopt;
  return std::ranges::min_element(processes_, {}, &Process::due)->due();
}

std::optional<Error> Scheduler::step() {
  const auto next = std::ranges::min_element(processes_, {}, &Process::due);
  model_.elapsed = std::max(model_.elapsed, next->due());
  trace::speak_as(model_.elapsed, next->id);
  next->step();
  std::optional<Error> error = next->error();
  if (error) log::info("exits 1: {}", error->what());
  trace::speak_as(model_.elapsed, 0);
  if (!next->ended()) return {};
  if (Pod* pod = model_.pod(next->pod)) end_init_container(*pod, !error);
  processes_.erase(next);
  return error;
}

void Scheduler::end_init_container(Pod& pod, bool succeeded) {
  if (succeeded) {
    pod.started_at = model_.now();
  } else if (!pod.owner) {
    pod.ends_at = model_.elapsed;
  } else if (restarts_left_-- > 0) {
    start(pod.pod_template.role, pod.id, 1s);
  }
}

}  // namespace webhook_init::sim
