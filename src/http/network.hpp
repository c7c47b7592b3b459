#pragma once

#include <memory>

#include "http/transport.hpp"

namespace webhook_init::http {

/// How long one silent connection may hold up a run before it counts as a Failure.
struct Timeouts {
  Duration connect = std::chrono::seconds(10);
  /// For TLS, and for a proxy's tunnel.
  Duration handshake = std::chrono::seconds(10);
  /// Past the 34 s after which the API server itself gives up on a write, so that its explanation arrives.
  Duration reply = std::chrono::seconds(35);
};

/// Call it before anything else uses OpenSSL: it turns off the start-up work that we have no use for.
std::unique_ptr<Network> system_network(Timeouts timeouts = {});

}  // namespace webhook_init::http
