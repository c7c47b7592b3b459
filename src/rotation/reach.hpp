#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rotation/state.hpp"

/// Which names and clientConfigs are this installation's, and which of them a run may write.
namespace webhook_init::rotation {

/// A clientConfig in a State. The State must outlive it.
struct ClientConfigRef {
  const Target* target;
  const ClientConfig* config;
  /// The flags name its host. Otherwise only the record does.
  bool requested = true;
  /// Whoever can edit the Secret can edit its record, so that alone does not reach every clientConfig.
  bool writable = true;
};
using ClientConfigRefs = std::vector<ClientConfigRef>;

std::string describe(const ClientConfigRef& ref);

/// The Service, if `host` is SERVICE.NAMESPACE.svc, with or without the cluster's domain.
std::optional<NamespacedName> service_of(const std::string& host);
/// Whether it is one in the Secret's namespace, or in --namespace.
bool is_local_service(const std::string& host, const Spec& spec);

/// Whether the flags name the host that the API server calls.
bool is_requested(const std::string& host, const Spec& spec);

/// Whether we made this CA for the Spec's Secret. The first release's CAs do not say.
inline bool is_our_ca(const pki::Certificate& ca, const Spec& spec) {
  return spec.secret && ca.secret() == spec.secret_id();
}

/// Whether our Secret has no certificate, and so must be made, or made again.
bool is_lost(const State& state, const Spec& spec);

bool is_forgotten(const Target& target, const State& state, const Spec& spec);

/// After a loss or a restore, the names whose caBundles hold a CA that names this Secret and that it lacks.
pki::Names lost_names(const State& state, const Spec& spec);

/// The requested names, the recorded ones and the lost ones, less those of --forget.
pki::Names served_names(const State& state, const Spec& spec);

/// The clientConfigs that call one of those, in order.
ClientConfigRefs our_client_configs(const State& state, const Spec& spec);
TargetIds our_targets(const State& state, const Spec& spec);
pki::Names hosts_of(const ClientConfigRefs& refs);

/// Ours, and then those that still trust a CA of this Secret although they were forgotten.
ClientConfigRefs trusting_client_configs(const State& state, const Spec& spec);

/// The recorded targets that were not read.
TargetIds unread(const State& state);

/// Whether a restore could bring a CA that this Secret revoked back to a target that was not read.
bool may_miss_revoked_ca(const State& state, const Spec& spec);

/// Which of the cluster's targets a run looks for. Each includes the ones before it.
enum class SearchScope {
  none,
  /// Those to which a CA that we revoked has come back.
  revoked,
  /// For a renewal, which a target that another issuer serves must not hold up.
  dependents,
  /// For a revocation: all that call us.
  callers,
};

/// Those of `listed` that the run must read too.
TargetIds discovered(const std::vector<Target>& listed, const State& state, const Spec& spec,
                     SearchScope scope);

/// For a clientConfig that needs a write, and is not `writable`.
Error out_of_reach(const ClientConfigRef& ref, const Spec& spec);

}  // namespace webhook_init::rotation
