#pragma once

#include <map>
#include <string>
#include <vector>

#include "rotation/reach.hpp"

/// What pods prove about the certificate that they serve. All of this needs `State::pods`.
namespace webhook_init::rotation {

using PodRefs = std::vector<const PodState*>;

inline bool uses_our_secret(const PodState& pod, const Spec& spec) {
  return pod.secrets.contains(spec.secret_id());
}

/// Whether other pods, and not only the API server, may verify the certificate. They may read ca.crt only
/// once.
bool may_have_peers(const State& state, const Spec& spec);

/// Whether a workload is restarted only if its pods cannot keep their certificate. Not once peers have had a
/// change of CA: no handshake shows whether they trust each other's new certificates.
bool spares_restarts(const State& state, const Spec& spec);

/// A pod that uses the Secret and is created after this time cannot have an older certificate.
Time proof_time(const State& state, const Spec& spec);

/// Whether `pod` presents the current certificate, or is too young to have another.
bool has_proof(const PodState& pod, const State& state, const Spec& spec);

/// Whether a restart would be needless. That takes less than a proof, as no trust rests on it.
bool has_current_certificate(const PodState& pod, const State& state, const Spec& spec);

/// Whether a selector shows which pods answer for `host`.
bool has_known_pods(const std::string& host, const State& state, const Spec& spec);
bool is_behind(const PodState& pod, const pki::Names& hosts, const Spec& spec);

/// The pods that may lose trust if these recorded CAs go: those that use the Secret, and those behind our
/// Services that show no other source. With `before_renewal`, the current certificate is one of those to go.
PodRefs dependent_pods(const pki::Bundle& cas, const State& state, const Spec& spec,
                       bool before_renewal = false);

/// The pods behind `host` that get a certificate under `ca` from somewhere other than our Secret, or may.
PodRefs other_users(const pki::Certificate& ca, const std::string& host, const State& state,
                    const Spec& spec);

/// Whether every pod behind this clientConfig has proof, so that it can lose `ca` although we never recorded
/// it.
bool is_served_by_us_alone(const ClientConfigRef& ref, const pki::Certificate& ca, const State& state,
                           const Spec& spec);

/// The handshakes that may give a pod its proof, or spare it a restart.
ProbePods pods_to_probe(const State& state, const Spec& spec);

}  // namespace webhook_init::rotation
