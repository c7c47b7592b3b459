#pragma once

#include "rotation/ports.hpp"
#include "sim/process.hpp"

namespace webhook_init::sim {

/// The pods and the Services of the command's namespace, and the Deployment of its installation.
class Pods final : public rotation::Pods {
 public:
  Pods(Process& process, const rotation::Spec& spec) : process_(process), sim_(process.sim), spec_(spec) {}

  rotation::PodsState read(rotation::PodDetail detail) override;
  std::optional<pki::Chain> probe(const std::string& address) override;
  std::optional<WriteError> restart(const rotation::WorkloadState& workload,
                                    const rotation::Stamp& stamp) override;

  /// The pods that mount the Secret and reload it do so now.
  void touch();

 private:
  rotation::PodState state_of(const PodTemplate& pod_template) const;
  rotation::PodState state_of(const Pod& pod) const;
  rotation::WorkloadState read_deployment() const;
  bool is_hidden(const Pod& pod) const;

  Process& process_;
  Simulation& sim_;
  const rotation::Spec& spec_;
};

}  // namespace webhook_init::sim
