#pragma once

#include <map>

#include "adapters/targets/pending_patch.hpp"
#include "kube/client.hpp"
#include "rotation/ports.hpp"

namespace webhook_init::adapters {

/// Keeps only the clientConfigs of what it reads, so that memory does not grow with the size of CRDs.
class Targets final : public rotation::Targets {
 public:
  Targets(kube::Client& client, const rotation::Spec& spec, NamespaceLabels labels = {})
      : client_(client), spec_(spec), labels_(std::move(labels)) {}

  std::vector<rotation::Target> read(const rotation::TargetIds& known_targets) override;
  void read_again(std::span<rotation::Target* const> targets) override;
  std::vector<rotation::Target> list(const std::string& selector) override;
  std::optional<WriteError> write(const std::vector<rotation::Target>& targets,
                                  std::span<const rotation::Change> changes,
                                  const OnWritten& written) override;

  /// Helm and Argo CD may start a Job before they have updated the configurations that it is for.
  void await_webhooks();

  /// Has the API server check what the applied files would change in `targets`, and store nothing.
  std::optional<WriteError> server_dry_run(const std::vector<rotation::Target>& targets);

  /// Called after each write that may have created a configuration.
  std::function<void()> on_created;

 private:
  std::vector<rotation::Target> wanted(const rotation::TargetIds& known_targets);
  void fill(rotation::Target& target, kube::Response response);
  void read_by_list(rotation::Target& target);

  kube::Client& client_;
  const rotation::Spec& spec_;
  NamespaceLabels labels_;
  std::map<rotation::TargetId, PendingPatch> pending_patches_;
  /// Applied configurations that this run has seen to exist.
  rotation::TargetIds existed_;
  /// A run applies its file once, or two with different files would undo each other until their deadlines.
  rotation::TargetIds applied_;
  std::set<rotation::Kind> unlistable_;
};

}  // namespace webhook_init::adapters
