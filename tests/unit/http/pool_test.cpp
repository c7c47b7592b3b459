#include <latch>
#include <semaphore>

#include "http/connection.hpp"
#include "loopback.hpp"
#include "support/helpers.hpp"

namespace webhook_init::test {
namespace {

using namespace std::chrono_literals;

std::unique_ptr<http::Transport> open(const http::Endpoint& endpoint) {
  return http::system_network()->open(endpoint);
}

TEST_CASE("a request carries its path, headers and body") {
  const Server server(echo_in_tls);
  http::Endpoint endpoint = server.endpoint();
  endpoint.url += "/k8s/c-1/";
  const std::vector<http::Request> requests{{"PATCH", "/api?a=b", {{"Accept", "x"}}, "{}"}};
  std::string echoed;
  open(endpoint)->exchange(
      requests, {{"Authorization", "Bearer t"}}, ample,
      [&](std::size_t, http::Outcome outcome) { echoed = std::get<http::Response>(outcome).body; });
  CHECK(echoed == "PATCH /k8s/c-1/api?a=b HTTP/1.1\r\nHost: " + server.address() +
                      "\r\nAuthorization: Bearer t\r\nAccept: x\r\nContent-Length: 2\r\n\r\n{}");
}

TEST_CASE("text cannot break out of its place in a request") {
  const Server server(echo_in_tls);
  const auto refusal = [&](const http::Request& request) {
    return error_of([&] { send(*open(server.endpoint()), {request}); });
  };
  CHECK(refusal({"GET", "/", {{"Authorization", "hunter2\r\nX: y"}}}) ==
        "the value for the Authorization header holds a line break or another control character; remove it");
  CHECK(refusal({"GET", "/", {{"X: y", "z"}}}) == has("cannot be the name of an HTTP header"));
  CHECK(refusal({"GET", "/a b"}) == has("not percent-encoded"));
}

TEST_CASE("small batches share one connection") {
  const Server server(echo_in_tls);
  const auto transport = open(server.endpoint());
  CHECK(send(*transport, {}).empty());
  CHECK(server.connections() == 0);
  for (int round = 0; round < 3; ++round) CHECK(send(*transport, gets(3)).back() == has("200 GET /2 "));
  CHECK(server.connections() == 1);
}

TEST_CASE("a large batch has eight requests under way on eight connections") {
  std::latch all_under_way(8);
  const Server server([&](Client& client) {
    client.start_tls();
    const std::string first = client.read_request().value_or("");
    all_under_way.arrive_and_wait();
    client.write(reply(first));
    client.echo();
  });
  const std::vector<std::string> results = send(*open(server.endpoint()), gets(100));
  for (std::size_t i = 0; i < results.size(); ++i)
    CHECK(results[i].starts_with("200 GET /" + std::to_string(i) + ' '));
  CHECK(server.connections() == 8);
}

TEST_CASE("each outcome is reported before the next reply exists") {
  std::counting_semaphore<> reported(1);
  const Server server([&](Client& client) {
    while (client.read_request() && reported.try_acquire_for(ample)) client.write(reply("ok"));
  });
  std::vector<std::size_t> answered;
  open(server.plain_endpoint())
      ->exchange(gets(3), {}, ample, [&](std::size_t index, const http::Outcome& outcome) {
        if (std::holds_alternative<http::Response>(outcome)) answered.push_back(index);
        reported.release();
      });
  CHECK(answered == std::vector<std::size_t>{0, 1, 2});
}

TEST_CASE("what the report throws is passed on, and leaves no reply for the next request") {
  const Server server(echo_in_tls);
  const auto transport = open(server.endpoint());
  const auto give_up = [](std::size_t, const http::Outcome&) {
    throw Error(reason::internal_error, "enough");
  };
  CHECK(error_of([&] { transport->exchange(gets(30), {}, ample, give_up); }) == "enough");
  for (const std::string& result : send(*transport, std::vector<http::Request>(30, {"GET", "/next"}))) {
    CHECK(result == has("200 GET /next "));
  }
}

TEST_CASE("a connection that was closed while idle is replaced, even for a write") {
  std::counting_semaphore<> closed(0);
  const Server server([&](Client& client) {
    client.start_tls();
    client.write(reply(client.read_request().value_or("")));
    client.hang_up();
    closed.release();
  });
  const auto transport = open(server.endpoint());
  CHECK(send(*transport, gets(1))[0] == has("200 GET"));
  closed.acquire();
  CHECK(send(*transport, {{"PATCH", "/"}})[0] == has("200 PATCH"));
}

TEST_CASE("when the close crosses the next request, only a GET goes again") {
  const Server server([](Client& client) {
    client.write(reply(client.read_request().value_or("")));
    client.read_request();
  });
  const auto transport = open(server.plain_endpoint());
  for (const std::string& result : send(*transport, gets(3))) CHECK(result == has("200 GET"));
  CHECK(send(*transport, {{"PATCH", "/"}})[0] == has("failure: could not get a reply"));
  CHECK(server.connections() == 3);
}

TEST_CASE("Connection: close is obeyed") {
  const Server server([](Client& client) {
    client.read_request();
    client.write(reply("ok", "200 OK", "Connection: close\r\n"));
    client.stall();
  });
  CHECK(send(*open(server.plain_endpoint()), {{"PATCH", "/"}, {"PATCH", "/"}})[1] == "200 ok");
}

TEST_CASE("a server that hangs up at once fails each request once, with no SIGPIPE") {
  const Server server([](Client&) {});
  const std::vector<http::Request> requests{{"GET", "/"}, {"PUT", "/", {}, std::string(8'000'000, 'x')}};
  for (const std::string& result : send(*open(server.plain_endpoint()), requests))
    CHECK(result == has("failure: "));
  CHECK(server.connections() == 2);
}

TEST_CASE("a failed handshake fails the whole batch without an attempt for each request") {
  const Server server([](Client&) {});
  for (const std::string& result : send(*open(server.endpoint()), gets(100))) {
    CHECK(result == has("failure: could not get a TLS handshake with 127.0.0.1:"));
  }
  CHECK(server.connections() <= 8);
}

TEST_CASE("a refused connection and an unknown name are failures that name the address") {
  const http::Endpoint gone = Server(echo_in_tls).endpoint();
  CHECK(get(gone) == "failure: could not get a connection to " + gone.url.substr(8) + ": Connection refused");
  // An empty label fails without a query.
  CHECK(get({.url = "http://a..b"}) == has("failure: cannot resolve a..b: "));
}

TEST_CASE("each of a name's addresses is tried") {
  const Server server([](Client& client) { client.echo(); });
  const http::Destination destination{http::route_to(server.plain_endpoint())};
  http::EventLoop loop;
  http::Connection connection(loop, destination, {"127.0.0.2", "127.0.0.1", "127.0.0.3"});
  std::optional<http::Event> event;
  while (!event) {
    loop.advance(ample);
    event = connection.take_event();
  }
  CHECK(std::holds_alternative<http::Opened>(*event));
}

TEST_CASE("a malformed URL is refused without being quoted") {
  for (const char* url :
       {"", "a..b:6443", "https://", "ftp://a..b", "socks5://a..b", "https://me:hunter2@a..b:99999"}) {
    CHECK(get({.url = url}) ==
          has("error: the server's address is malformed; write it as https://HOST:PORT,"));
  }
}

TEST_CASE("every request to a stalled server is reported by the time limit") {
  const Server server([](Client& client) { client.stall(); });
  for (const std::string& result : send(*open(server.plain_endpoint()), gets(40), 100ms)) {
    CHECK(result == has("failure: time ran out while waiting for "));
  }
  CHECK(get(server.endpoint(), 0ms) == "failure: time ran out while waiting for " + server.address());
}

TEST_CASE("a silent connection is given up before the time limit") {
  const Server server([](Client& client) { client.stall(); });
  CHECK(get(server.endpoint(), ample, {.handshake = 500ms}) ==
        has("failure: gave up on a TLS handshake with "));
  CHECK(get(server.plain_endpoint(), ample, {.reply = 50ms}) == has("failure: gave up on a reply from "));
}

TEST_CASE("when one connection falls silent, the idle ones are not tried") {
  std::latch both_under_way(2);
  std::atomic<int> opened = 0;
  std::atomic<bool> failed_over = false;
  const Server server([&](Client& client) {
    if (++opened > 2) return client.echo();
    std::optional<std::string> request = client.read_request();
    both_under_way.arrive_and_wait();
    for (; request && !failed_over; request = client.read_request()) client.write(reply(*request));
    client.stall();
  });
  const auto transport = http::system_network({.reply = 2s})->open(server.plain_endpoint());
  CHECK(send(*transport, gets(6)).back() == has("200 GET"));
  failed_over = true;
  CHECK(send(*transport, gets(1)).back() == has("failure: gave up on a reply"));
  CHECK(send(*transport, gets(1)).back() == has("200 GET"));
}

TEST_CASE("a stalled handshake holds up no request") {
  std::atomic<bool> first = true;
  const Server server([&](Client& client) { first.exchange(false) ? client.stall() : echo_in_tls(client); });
  const auto transport = http::system_network({.handshake = 2 * ample})->open(server.endpoint());
  for (const std::string& result : send(*transport, gets(6))) CHECK(result == has("200 GET"));
}

}  // namespace
}  // namespace webhook_init::test
