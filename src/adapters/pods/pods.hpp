#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "adapters/pods/pod_secrets.hpp"
#include "kube/client.hpp"
#include "rotation/ports.hpp"

namespace webhook_init::adapters {

/// The workloads, the pods and the Services of one namespace.
class Pods final : public rotation::Pods {
 public:
  Pods(kube::Client& client, http::Network& network, const rotation::Spec& spec, SecretOfRun secret_of_run);

  rotation::PodsState read(rotation::PodDetail detail) override;
  std::optional<pki::Chain> probe(const std::string& address) override;
  std::optional<WriteError> restart(const rotation::WorkloadState& workload,
                                    const rotation::Stamp& stamp) override;

  /// Any change to a pod makes the kubelet sync its volumes.
  void touch(const std::string& selector, const std::string& fingerprint) const;

 private:
  StringMap read_namespace_labels() const;
  /// The pods that may still be serving, terminating ones included.
  void each_pod(const std::string& selector, kube::Detail detail,
                const std::function<void(const json::value&)>& on_pod) const;
  rotation::PodState state_of(const json::value& pod, std::string name) const;
  rotation::WorkloadState read_workload(const rotation::Workload& id) const;
  std::map<std::string, json::value> read_services(rotation::PodsState& state) const;
  /// One for each Secret, which keeps two of them in one pod apart.
  std::string annotation_key(std::string_view purpose) const;

  kube::Client& client_;
  http::Network& network_;
  const rotation::Spec& spec_;
  SecretOfRun secret_of_run_;
  /// When each address that did not answer may be tried again.
  std::map<std::string, Duration> silent_until_;
};

}  // namespace webhook_init::adapters
