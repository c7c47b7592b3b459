#pragma once

#include <functional>
#include <list>

#include "sim/process.hpp"

namespace webhook_init::sim {

/// Interleaves the processes, and does the work of the Deployment controller and the kubelet.
class Scheduler {
 public:
  explicit Scheduler(Simulation& sim) : sim_(sim), model_(sim.model) {}

  /// A `run` gets a pod of its own, if the model follows pods.
  void launch(const Role& role);
  /// Creates and deletes pods as the Deployments ask.
  void reconcile();
  /// When the next process can go on. Nothing if all have ended.
  std::optional<Duration> next_due() const;
  /// Lets that process go on, and gives its error if that ends it.
  std::optional<Error> step();

 private:
  void create_pod(const PodTemplate& pod_template, std::optional<Installation> owner);
  void start(const Role& role, int pod, Duration delay);
  void reconcile(Installation installation, const Deployment& deployment);
  void end_init_container(Pod& pod, bool succeeded);

  Simulation& sim_;
  Model& model_;
  std::list<Process> processes_;
  /// Bounded, so that a schedule ends even if a pod can never start.
  int restarts_left_ = 6;
};

}  // namespace webhook_init::sim
