#include "loopback.hpp"
#include "support/helpers.hpp"

// Each proxy here plays the server too, so api.test is never looked up.
namespace webhook_init::test {
namespace {

using namespace std::string_literals;

std::string through(const std::string& proxy_url, const std::string& url = "https://api.test:6443") {
  return get({.url = url, .ca_bundle = cluster_authority().certificate, .proxy_url = proxy_url});
}

/// Answers the tunnelled request with what the proxy had `seen` before it.
void play_server(Client& client, const std::string& seen) {
  if (client.start_tls() && client.read_request()) client.write(reply(seen));
}

void tunnel(Client& client) {
  const std::string connect = client.read_request().value_or("");
  client.write("HTTP/1.1 200 Connection established\r\n\r\n");
  play_server(client, connect);
}

TEST_CASE("an http proxy is asked for a tunnel, with its own credentials") {
  const Server proxy(tunnel);
  CHECK(through("http://me:p%40ss@" + proxy.address()) ==
        "200 CONNECT api.test:6443 HTTP/1.1\r\nHost: api.test:6443\r\nProxy-Authorization: Basic "
        "bWU6cEBzcw==\r\n\r\n");
  CHECK(through("http://" + proxy.address(), "https://[::1]") == has("200 CONNECT [::1]:443 "));
  CHECK(through("http://" + proxy.address(), "https://other.test") == has("is not for other.test"));
}

TEST_CASE("the proxy's credentials stay out of the tunnel") {
  const Server proxy([](Client& client) {
    client.read_request();
    client.write("HTTP/1.1 200 OK\r\n\r\n" + reply("forged"));
    echo_in_tls(client);
  });
  CHECK(through("http://me:pass@" + proxy.address()) == "200 GET /0 HTTP/1.1\r\nHost: api.test:6443\r\n\r\n");
}

TEST_CASE("an https proxy is verified, and carries TLS within TLS") {
  const Server proxy([](Client& client) {
    if (client.start_tls()) tunnel(client);
  });
  CHECK(through("https://" + proxy.address()) == has("200 CONNECT api.test:6443 "));

  const Server foreign([](Client& client) { client.start_tls(issue({"proxy", "IP:127.0.0.1"})); });
  CHECK(through("https://" + foreign.address()).starts_with("error: the server at " + foreign.address()));
}

TEST_CASE("a plain server's requests go to the proxy in absolute form") {
  const Server proxy([](Client& client) { client.echo(); });
  CHECK(through("http://me:pass@" + proxy.address(), "http://api.test:8001") ==
        "200 GET http://api.test:8001/0 HTTP/1.1\r\nHost: api.test:8001\r\nProxy-Authorization: Basic "
        "bWU6cGFzcw==\r\n\r\n");
}

TEST_CASE("a proxy's refusal is an error, and its trouble a failure") {
  const auto answered = [](const std::string& status) {
    const Server proxy([&](Client& client) {
      client.read_request();
      client.write(reply("no", status));
    });
    std::string result = through("http://me:hunter2@" + proxy.address());
    CHECK(result.find("hunter2") == std::string::npos);
    return result;
  };
  CHECK(answered("407 Login") == has("check USER:PASSWORD@"));
  CHECK(answered("403 Forbidden") == has("answered 403 to CONNECT api.test:6443; allow"));
  CHECK(answered("502 Bad Gateway") == has("failure: the proxy "));
  CHECK(through("ftp://me:hunter2@a..b") == has("HTTP_PROXY is malformed; write it as http://,"));
}

TEST_CASE("a SOCKS5 proxy gets the login and the unresolved name") {
  const Server proxy([](Client& client) {
    std::string seen = client.read(4);
    client.write("\5\2");
    seen += client.read(9);
    client.write("\1\0"s);
    seen += client.read(15);
    client.write("\5\0\0\3\2gw\0\0"s);
    play_server(client, seen);
  });
  CHECK(through("socks5://me:pass@" + proxy.address()) ==
        "200 \5\2\0\2\1\2me\4pass\5\1\0\3\010api.test\x19\x2b"s);
}

TEST_CASE("a SOCKS5 proxy gets an IP address as bytes") {
  const Server proxy([](Client& client) {
    std::string seen = client.read(3);
    client.write("\5\0"s);
    seen += client.read(10);
    client.write("\5\0\0\1"s + std::string(6, '\0'));
    play_server(client, seen);
  });
  CHECK(through("socks5://" + proxy.address(), "https://127.0.0.1") == "200 \5\1\0\5\1\0\1\x7f\0\0\1\1\xbb"s);
}

TEST_CASE("a SOCKS5 proxy's refusals are explained") {
  const auto answered = [](const std::string& bytes) {
    const Server proxy([&](Client& client) {
      client.write(bytes);
      client.stall();
    });
    return through("socks5://me:pass@" + proxy.address());
  };
  CHECK(answered("\5\xff") == has("wants a login"));
  CHECK(answered("\5\2\1\1") == has("wants a login"));
  CHECK(answered("HTTP/1.1 400") == has("does not speak SOCKS5"));
  CHECK(answered("\5\0\5\5\0\1\0"s) == has("did not reach api.test:6443: the server refused"));
}

}  // namespace
}  // namespace webhook_init::test
