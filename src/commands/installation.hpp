#pragma once

#include <memory>
#include <optional>

#include "adapters/pods/pods.hpp"
#include "adapters/stores/revocation_store.hpp"
#include "adapters/targets/cluster_targets.hpp"
#include "base/atomic_directory.hpp"
#include "commands/api_connection.hpp"
#include "rotation/ports.hpp"

namespace webhook_init::commands {

/// The directory, the cluster, the store and the issuer that the Spec calls for.
class Installation {
 public:
  /// Throws an Error for a directory that cannot be written, or a cluster that cannot be found.
  Installation(const rotation::Spec& spec, ApiConnection& connection);

  /// Only if the Spec needs a cluster.
  kube::Client& client() { return connection_.client(); }
  /// Only if the Spec needs a cluster.
  adapters::Targets& targets();
  /// Without its `check_permissions` and `prepare`.
  rotation::Ports ports();

  /// Does nothing without a directory.
  void write_files(const rotation::SecretState& stored);
  /// Warnings about other installations' webhooks that would refuse our pods, if those may be listed.
  std::vector<Finding> lint_other_webhooks(const rotation::State& state);
  /// If our clock is far from the API server's.
  std::optional<Finding> clock_warning();

 private:
  adapters::NamespaceLabels read_namespace_labels();
  std::unique_ptr<rotation::Store> open_own_store();
  std::unique_ptr<rotation::Store> open_outside_store(const std::string& ca_file);
  // One for each alternative of IssuerSpec. Each sets the store and the issuer.
  void open(const rotation::SelfSignedIssuer& issuer);
  void open(const rotation::CaIssuer& issuer);
  void open(const rotation::ExternalIssuer& issuer);
  void open(const rotation::CertManagerIssuer& issuer);
  void open(const rotation::UnknownIssuer& issuer);

  const rotation::Spec& spec_;
  ApiConnection& connection_;
  std::optional<AtomicDirectory> directory_;
  std::optional<adapters::Targets> targets_;
  std::optional<adapters::RevocationStore> revocations_;
  std::optional<adapters::Pods> pods_;
  std::unique_ptr<rotation::Store> store_;
  std::unique_ptr<rotation::Issuer> issuer_;
  /// What `write_files` last wrote, or would have.
  std::string written_;
};

}  // namespace webhook_init::commands
