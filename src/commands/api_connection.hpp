#pragma once

#include <optional>

#include "kube/auth/connect.hpp"
#include "kube/client.hpp"

namespace webhook_init::commands {

/// A client, and the transport under it. A command that needs no cluster never looks for one.
class ApiConnection {
 public:
  ApiConnection(kube::auth::Options options, http::Network& network, Deadline& deadline, bool dry_run)
      : options_(std::move(options)), network_(network), deadline_(deadline), dry_run_(dry_run) {}

  /// Throws an Error if the cluster cannot be found.
  kube::Client& client() {
    if (client_) return *client_;
    access_ = kube::auth::connect(options_, network_, deadline_);
    return client_.emplace(*access_.transport, kube::Server{access_.address, access_.in_pod}, deadline_,
                           dry_run_);
  }

  http::Network& network() const { return network_; }
  Deadline& deadline() const { return deadline_; }
  /// By the API server's clock, if it has answered.
  Time now() const { return client_ ? client_->now() : deadline_.clock().now(); }

 private:
  kube::auth::Options options_;
  http::Network& network_;
  Deadline& deadline_;
  bool dry_run_;
  kube::auth::Connection access_;
  std::optional<kube::Client> client_;
};

}  // namespace webhook_init::commands
