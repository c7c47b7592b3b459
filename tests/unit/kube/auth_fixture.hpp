#pragma once

#include <set>

#include "kube/auth/connect.hpp"
#include "support/helpers.hpp"

namespace webhook_init::test {

/// Records what it is given, and answers 200 with the request's target unless the credentials are `revoked`.
struct FakeNetwork final : http::Network {
  std::vector<http::Endpoint> opened;
  std::vector<http::Headers> sent;
  std::set<std::string> revoked;

  static std::string authorization_in(const http::Headers& headers) {
    return value_at(StringMap(headers.begin(), headers.end()), "Authorization");
  }

  struct Transport final : http::Transport {
    explicit Transport(FakeNetwork& owner) : network(owner) {}

    void exchange(std::span<const http::Request> requests, const http::Headers& shared,
                  Duration /*time_limit*/, const http::OnOutcome& report) override {
      for (std::size_t i = 0; i < requests.size(); ++i) {
        network.sent.push_back(shared);
        const bool refused =
            requests[i].target != "/public" && network.revoked.contains(authorization_in(shared));
        report(i, http::Response{refused ? 401 : 200, requests[i].target});
      }
    }

    FakeNetwork& network;
  };

  std::unique_ptr<http::Transport> open(const http::Endpoint& endpoint) override {
    opened.push_back(endpoint);
    return std::make_unique<Transport>(*this);
  }

  std::string presented_chain(const std::string&, const std::string&, Duration, Duration) override {
    throw Error(reason::internal_error, "access has no reason to probe");
  }
};

struct AccessFixture {
  TempDirectory directory;
  ManualClock clock;
  Deadline deadline{clock, std::chrono::hours(1)};
  FakeNetwork network;
  kube::auth::Options options;
  kube::auth::Connection connection;

  void connect() { connection = kube::auth::connect(options, network, deadline); }

  std::string write_kubeconfig(const std::string& name, const std::string& user,
                               const std::string& cluster = "server: 'https://api'") const {
    return directory.write(
        name,
        "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u, namespace: web}}]\n"
        "clusters: [{name: k, cluster: {" +
            cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n");
  }

  /// Each reply as "STATUS TARGET", in the order of the requests.
  std::string send(const std::vector<http::Request>& requests,
                   Duration time_limit = std::chrono::seconds(60)) const {
    std::vector<std::string> replies(requests.size());
    connection.transport->exchange(
        requests, {}, time_limit, [&](std::size_t index, const http::Outcome& outcome) {
          const auto& response = std::get<http::Response>(outcome);
          replies.at(index) += std::to_string(response.status) + ' ' + response.body;
        });
    return join(replies);
  }

  /// What the next request is signed with in the end.
  std::string authorization() const {
    send({{"GET", "/"}});
    return FakeNetwork::authorization_in(network.sent.back());
  }
};

}  // namespace webhook_init::test
