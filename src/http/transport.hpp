#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/clock.hpp"

namespace webhook_init::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  /// Path and query, already percent-encoded, below the server URL's own path.
  std::string target;
  Headers headers;
  std::string body;
};

/// Any status at all: redirects are not followed.
struct Response {
  int status = 0;
  std::string body;
  std::optional<Time> date;
  std::optional<Duration> retry_after;
  std::vector<std::string> warnings;
};

/// No whole response came, but another attempt might get one. The request may have taken effect.
struct Failure {
  std::string cause;
};

using Outcome = std::variant<Response, Failure>;
using OnOutcome = std::function<void(std::size_t index, Outcome outcome)>;

class Transport {
 public:
  virtual ~Transport() = default;

  /// Sends each request once, concurrently, with `shared` added to its headers, and reports each outcome as
  /// it comes, on this thread. All are reported by the end of `time_limit`. Throws an Error for what no
  /// retry can fix, such as an untrusted server or a reply past the limit, and passes on what `report`
  /// throws.
  virtual void exchange(std::span<const Request> requests, const Headers& shared, Duration time_limit,
                        const OnOutcome& report) = 0;
};

/// A server and how to reach it. Certificates and the key are PEM.
struct Endpoint {
  std::string url;
  /// Empty means the system's.
  std::string ca_bundle;
  /// The name to verify, if not the URL's host.
  std::string server_name;
  bool skip_verification = false;
  std::string client_certificate;
  std::string client_key;
  std::string proxy_url;
};

/// What the program needs from sockets. network.hpp has the real one.
class Network {
 public:
  virtual ~Network() = default;

  /// Connects when first used.
  virtual std::unique_ptr<Transport> open(const Endpoint& endpoint) = 0;

  /// The PEM certificates that the TLS server at `address` (HOST:PORT) presents, leaf first, unverified.
  /// Throws an Error if there is no connection within `connect_limit`, or no handshake within `time_limit`.
  virtual std::string presented_chain(const std::string& address, const std::string& server_name,
                                      Duration connect_limit, Duration time_limit) = 0;
};

}  // namespace webhook_init::http
