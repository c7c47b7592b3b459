#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "base/deadline.hpp"
#include "kube/response.hpp"

namespace webhook_init::kube {

/// RBAC lacks a rule.
using Forbidden = ErrorOf<reason::permission_denied>;

class Client {
 public:
  using OnResponse = std::function<void(std::size_t index, Response response)>;
  using OnWritten = std::function<void(std::size_t index, const json::value& metadata)>;

  /// In a dry run no write is sent, and each counts as done.
  Client(http::Transport& transport, Server server, Deadline& deadline, bool dry_run);

  /// Concurrently, and again while the server is unavailable.
  void read(std::vector<Request> requests, const OnResponse& on_response);
  Response read(const Request& request);
  /// Nothing for a 404; any other refusal throws.
  std::optional<json::value> find(const ObjectRef& object);
  /// Every item, page by page. If the pages expire, items come a second time. Throws Forbidden if RBAC
  /// refuses.
  void list(const ObjectRef& collection, StringMap query,
            const std::function<void(const json::value&)>& on_item, Detail detail = Detail::metadata);

  /// Concurrently, and once: after a WriteError the caller must read again. Returns the gravest.
  std::optional<WriteError> write(const std::vector<Request>& requests, const OnWritten& on_written);
  std::optional<WriteError> write(const Request& request);

  /// Repeats `attempt`, which reads and then writes, while its WriteError is transient. Others throw.
  void retry_on_conflict(const std::function<std::optional<WriteError>()>& attempt);

  /// By the API server's clock, once it has answered: that is the one that judges our certificates.
  Time now() const;
  /// How far our clock is ahead of that.
  std::chrono::seconds skew() const { return deadline_.clock().now() - now(); }

  Deadline& deadline() const { return deadline_; }
  bool dry_run() const { return dry_run_; }

 private:
  void send(std::span<const Request> requests, const OnResponse& on_response);

  http::Transport& transport_;
  Server server_;
  Deadline& deadline_;
  bool dry_run_;
  /// The last Date header, and the elapsed time at which it came.
  std::optional<std::pair<Time, Duration>> server_time_;
  std::set<std::string> warned_;
};

}  // namespace webhook_init::kube
