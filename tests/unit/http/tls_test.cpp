#include <openssl/prov_ssl.h>

#include "loopback.hpp"
#include "support/helpers.hpp"

namespace webhook_init::test {
namespace {

using namespace std::chrono_literals;

std::string result_of(const PemKeyPair& presented, const std::string& ca_bundle,
                      const std::string& name = "") {
  const Server server([&](Client& client) {
    if (client.start_tls(presented) && client.read_request()) client.write(reply(client.indicated_name()));
  });
  return get({.url = server.endpoint().url, .ca_bundle = ca_bundle, .server_name = name});
}

TEST_CASE("the server is verified by IP address or by name, and only a name is indicated") {
  const std::string& authority = cluster_authority().certificate;
  CHECK(result_of(api_server(), authority) == "200 no name");
  CHECK(result_of(api_server(), authority, "api.test") == "200 api.test");
  CHECK(result_of(api_server(), authority, "api.test.") == "200 api.test");

  const Server server(echo_in_tls);
  CHECK(get({.url = "https://localhost:" + server.port(), .ca_bundle = authority}) == has("200 GET"));
}

TEST_CASE("an IPv6 server is reached and verified" * doctest::skip(!Server::can_listen_on("::1"))) {
  const Server server(echo_in_tls, "::1");
  CHECK(get(server.endpoint()) == "200 GET /0 HTTP/1.1\r\nHost: [::1]:" + server.port() + "\r\n\r\n");
}

TEST_CASE("an untrusted server is an error that says what to check") {
  const PemKeyPair& authority = cluster_authority();
  CHECK(result_of(api_server(), issue({"other"}).certificate) ==
        has("is not trusted: unable to get local issuer"));
  CHECK(result_of(api_server(), issue({"kubernetes"}).certificate) ==
        has("check that certificate-authority"));
  CHECK(result_of(api_server(), "") == has("error: the server at 127.0.0.1:"));
  CHECK(result_of(api_server(), "junk") == has("holds no PEM certificate"));
  CHECK(result_of(api_server(), authority.certificate, "other.test") ==
        has("its certificate is not for other.test"));
  CHECK(result_of(api_server(), authority.certificate, ".test") == has("cannot be a TLS server name"));
  CHECK(result_of(api_server(), authority.certificate, ".") == has("cannot be a TLS server name"));
  CHECK(result_of(issue({"api", "DNS:api.test"}, &authority), authority.certificate) ==
        has("is not for 127.0.0.1"));
  CHECK(result_of(issue({"api.test", "IP:127.0.0.1"}, &authority), authority.certificate, "api.test") ==
        has("is not for api.test"));
  CHECK(result_of(issue({"api", "IP:127.0.0.1", true}, &authority), authority.certificate) ==
        has("this machine's clock"));
}

TEST_CASE("the authorities that kubectl accepts are accepted") {
  const PemKeyPair& authority = cluster_authority();
  const std::string namesake = issue({"kubernetes"}).certificate;
  const std::string broken = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
  for (const std::string& bundle :
       {namesake + authority.certificate, authority.certificate + namesake,
        "# ours\n" + broken + authority.key + authority.certificate, api_server().certificate}) {
    CHECK(result_of(api_server(), bundle) == "200 no name");
  }
  CHECK(result_of(api_server(), namesake + issue({"kubernetes"}).certificate) == has("is not trusted"));

  const PemKeyPair intermediate = issue({.common_name = "intermediate", .rsa_1024 = true}, &authority);
  CHECK(result_of(issue({.common_name = "api", .names = "IP:127.0.0.1", .rsa_1024 = true}, &intermediate),
                  intermediate.certificate) == "200 no name");
}

TEST_CASE("a certificate with its CA's own subject and no key identifier must be in the bundle itself") {
  const PemKeyPair& authority = cluster_authority();
  const PemKeyPair namesake = issue({"kubernetes", "IP:127.0.0.1"}, &authority);
  CHECK(result_of(namesake, authority.certificate) == has("add it to the bundle"));
  CHECK(result_of(namesake, namesake.certificate + authority.certificate) == "200 no name");
}

TEST_CASE("verification can be skipped") {
  const Server server(echo_in_tls);
  CHECK(get({.url = server.endpoint().url, .server_name = "other.test", .skip_verification = true}) ==
        has("200 GET"));
}

TEST_CASE("TLS 1.2 is the oldest version") {
  const auto result_with = [](int version) {
    const Server server([&](Client& client) {
      client.start_tls(api_server(), nullptr, version) ? client.echo() : client.stall();
    });
    return get(server.endpoint());
  };
  CHECK(result_with(TLS1_2_VERSION) == has("200 GET"));
  CHECK(result_with(TLS1_1_VERSION) == has("neither TLS 1.2 nor TLS 1.3"));
}

TEST_CASE("a plain server behind an https URL is an error") {
  const Server server([](Client& client) {
    client.write(reply("", "400 Bad Request"));
    client.stall();
  });
  CHECK(get(server.endpoint()) == has("does not speak TLS"));
}

TEST_CASE("a client certificate is presented, with its chain") {
  const Server server([](Client& client) {
    client.start_tls(api_server(), &cluster_authority()) ? client.echo() : client.stall();
  });
  const auto result_as = [&](const std::string& certificate, const std::string& key) {
    http::Endpoint endpoint = server.endpoint();
    endpoint.client_certificate = certificate;
    endpoint.client_key = key;
    return get(endpoint);
  };
  const PemKeyPair intermediate = issue({"users"}, &cluster_authority());
  const PemKeyPair user = issue({"me", "DNS:me"}, &intermediate);
  CHECK(result_as(user.certificate + intermediate.certificate, user.key) == has("200 GET"));
  CHECK(result_as(user.certificate, user.key) == has("wants a client certificate"));
  CHECK(result_as("", "") == has("wants a client certificate"));
  CHECK(result_as(user.certificate, intermediate.key) == has("does not belong to the client certificate"));
  CHECK(result_as(user.certificate, "junk") == has("not an unencrypted PEM private key"));
  CHECK(result_as(user.key, user.key) == has("not a usable PEM certificate"));
}

TEST_CASE("a probe returns what the server presents, unverified") {
  const PemKeyPair expired = issue({"old", "DNS:old.test", true});
  const Server server([&](Client& client) { client.start_tls(expired); });
  CHECK(http::system_network()->presented_chain(server.address(), "api.test", ample, ample) ==
        expired.certificate);

  const Server silent([](Client& client) { client.stall(); });
  CHECK(error_of([&] { http::system_network()->presented_chain(silent.address(), "", ample, 50ms); }) ==
        has("time ran out"));
}

}  // namespace
}  // namespace webhook_init::test
