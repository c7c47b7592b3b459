#pragma once

#include <optional>

#include "base/deadline.hpp"
#include "rotation/ports.hpp"
#include "rotation/state.hpp"

namespace webhook_init::rotation {

struct Outcome {
  /// Its current certificate is valid, and every target trusts it.
  State state;
  /// As `with_stored_requests` left it.
  Spec spec;
  /// What was current at the first read, if that has been replaced.
  std::optional<pki::Chain> replaced;
  /// The CAs that it has revoked, or removed again.
  pki::Bundle revoked;
};

/// All that `status` judges: the named and the recorded targets, the store and the issuer.
State observe_all(Ports& ports, const Spec& spec);

/// Adds the Spec's workloads, and their pods if a restart may be impossible.
void observe_pods(Pods& pods, const Spec& spec, State& state);

/// Takes the steps of `next_step` until none is left. Throws an Error unless the outcome holds.
Outcome reconcile(Ports& ports, const Spec& spec, Deadline& deadline);

}  // namespace webhook_init::rotation
