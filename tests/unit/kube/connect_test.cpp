#include <unistd.h>

#include <array>

#include "base/file.hpp"
#include "unit/kube/auth_fixture.hpp"

namespace webhook_init::test {
namespace {

using namespace std::chrono_literals;

struct Pod : AccessFixture {
  Pod() {
    directory.write("account/token", "first\n");
    directory.write("account/ca.crt", "authority");
    directory.write("account/namespace", "team\n");
    options.service_account_dir = directory.path() / "account";
    options.environment = {{"KUBERNETES_SERVICE_HOST", "10.0.0.1"}, {"KUBERNETES_SERVICE_PORT", "443"}};
  }
};

TEST_CASE_FIXTURE(Pod, "a pod uses its service account") {
  connect();
  CHECK(connection.in_pod);
  CHECK(connection.address == "https://10.0.0.1:443");
  CHECK(network.opened.at(0).ca_bundle == "authority");
  CHECK(network.sent.empty());
  CHECK(authorization() == "Bearer first");
}

TEST_CASE_FIXTURE(Pod, "the service host may be IPv6 or a name") {
  for (const auto& [host, url] : {std::pair{"::1", "https://[::1]:443"},
                                  {"[::1]", "https://[::1]:443"},
                                  {"api.test", "https://api.test:443"}}) {
    options.environment["KUBERNETES_SERVICE_HOST"] = host;
    connect();
    CHECK(network.opened.back().url == url);
  }
}

TEST_CASE_FIXTURE(Pod, "a pod ignores proxy variables, but not the flag") {
  options.environment["HTTPS_PROXY"] = "http://injected";
  connect();
  CHECK(network.opened.back().proxy_url.empty());
  options.proxy_url = "http://chosen";
  connect();
  CHECK(network.opened.back().proxy_url == "http://chosen");
}

TEST_CASE_FIXTURE(Pod, "a missing or unusable token fails at once") {
  const std::filesystem::path token = directory.write("account/token", " \n");
  CHECK(error_of([&] { connect(); }) == "no token: " + token.string() + " is empty");
  directory.write("account/token", "hunter2\nmore");
  CHECK(error_of([&] { connect(); }) == has("leave only the token in it"));
  std::filesystem::remove(token);
  CHECK(error_of([&] { connect(); }) == has((token.string() + "; automountServiceAccountToken").c_str()));
  CHECK(kube::auth::default_namespace(options) == "team");
}

TEST_CASE_FIXTURE(AccessFixture, "a kubeconfig and the files that it names may be UTF-16") {
  const auto widened = [](const std::string& text) {
    std::string wide = "\xFF\xFE";
    for (const char c : text) wide += {c, '\0'};
    return wide;
  };
  directory.write("token", widened("wide\r\n"));
  options.kubeconfig =
      directory.write("config", widened(read_file(write_kubeconfig("config", "tokenFile: token"))));
  connect();
  CHECK(authorization() == "Bearer wide");
}

TEST_CASE_FIXTURE(Pod, "the token is read again every minute, and kept if the file has gone") {
  connect();
  const std::filesystem::path token = directory.write("account/token", "\xEF\xBB\xBFsecond\r\n");
  clock.sleep(1min);
  CHECK(authorization() == "Bearer second");
  std::filesystem::remove(token);
  clock.sleep(1min);
  CHECK(authorization() == "Bearer second");
  CHECK(network.opened.size() == 1);
}

TEST_CASE_FIXTURE(Pod, "what met a 401 goes once more, if there is another token") {
  connect();
  network.revoked = {"Bearer first", "Bearer second"};
  const std::vector<http::Request> requests{{"GET", "/public"}, {"PATCH", "/a"}, {"GET", "/b"}};
  CHECK(send(requests) == "200 /public, 401 /a, 401 /b");
  CHECK(network.sent.size() == 3);
  directory.write("account/token", "second");
  CHECK(send(requests) == "200 /public, 401 /a, 401 /b");
  CHECK(network.sent.size() == 8);
  directory.write("account/token", "third");
  CHECK(send(requests) == "200 /public, 200 /a, 200 /b");
}

TEST_CASE_FIXTURE(Pod, "a named service account wins over a kubeconfig that was only found") {
  options.environment["KUBECONFIG"] = write_kubeconfig("config", "token: mine");
  connect();
  CHECK(authorization() == "Bearer first");
  options.kubeconfig = options.environment["KUBECONFIG"];
  connect();
  CHECK(authorization() == "Bearer mine");
  CHECK_FALSE(connection.in_pod);
}

TEST_CASE_FIXTURE(Pod, "the namespace is POD_NAMESPACE, the context's, the pod's, or default") {
  CHECK(kube::auth::default_namespace({}) == "default");
  CHECK(kube::auth::default_namespace(options) == "team");
  options.kubeconfig = write_kubeconfig("config", "tokenFile: absent");
  CHECK(kube::auth::default_namespace(options) == "web");
  options.environment["POD_NAMESPACE"] = "given";
  CHECK(kube::auth::default_namespace(options) == "given");
}

TEST_CASE_FIXTURE(AccessFixture, "the flag wins over KUBECONFIG, and that over HOME") {
  write_kubeconfig(".kube/config", "token: home");
  options.environment["HOME"] = directory.path();
  connect();
  CHECK(authorization() == "Bearer home");
  options.environment["KUBECONFIG"] =
      fmt::format(":{}/absent:{}:{}", directory.path().string(), write_kubeconfig("a", "token: a"),
                  write_kubeconfig("b", "token: b"));
  connect();
  CHECK(authorization() == "Bearer a");
  options.search_for_kubeconfig = false;
  CHECK(error_of([&] { connect(); }) == has("this is not a pod; give --kubeconfig"));
  options.kubeconfig = write_kubeconfig("flag", "username: me, password: pass, as: ann");
  connect();
  CHECK(authorization() == "Basic bWU6cGFzcw==");
  CHECK(network.sent.back().back().second == "ann");
}

TEST_CASE_FIXTURE(AccessFixture, "with no cluster the error says where we looked") {
  options.environment["HOME"] = directory.path();
  CHECK(error_of([&] { connect(); }) == has("/.kube/config, and KUBERNETES_SERVICE_HOST"));
  directory.write(".kube/config", "kind: Config");
  CHECK(error_of([&] { connect(); }) == has("has no current-context; give --context"));
  options.kubeconfig = directory.path() / "absent";
  CHECK(error_of([&] { connect(); }) == has("absent: No such file"));
}

TEST_CASE_FIXTURE(AccessFixture, "a kubeconfig may be a pipe") {
  const std::string text = read_file(write_kubeconfig("config", "token: piped"));
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const Descriptor reader(ends[0]);
  REQUIRE(write(Descriptor(ends[1]).get(), text.data(), text.size()) > 0);
  options.kubeconfig = "/dev/fd/" + std::to_string(reader.get());
  CHECK(kube::auth::default_namespace(options) == "web");
  connect();
  CHECK(authorization() == "Bearer piped");
}

TEST_CASE_FIXTURE(AccessFixture, "a kubeconfig's files are read, and tokenFile wins while it can be") {
  directory.write("me.crt", "certificate");
  options.kubeconfig = write_kubeconfig(
      "config", "token: inline, tokenFile: token, client-certificate: me.crt, client-key: me.key");
  CHECK(error_of([&] { connect(); }) == has("no client key: cannot read "));
  directory.write("me.key", "key");
  connect();
  CHECK(network.opened.back().client_certificate == "certificate");
  CHECK(network.opened.back().client_key == "key");
  CHECK(authorization() == "Bearer inline");
  directory.write("token", "filed");
  connect();
  CHECK(authorization() == "Bearer filed");
  directory.write("token", "");
  clock.sleep(1min);
  CHECK(authorization() == "Bearer filed");
}

TEST_CASE_FIXTURE(AccessFixture, "the proxy is the flag's, the kubeconfig's or the environment's") {
  const auto proxy = [&] {
    connect();
    return network.opened.back().proxy_url;
  };
  options.environment["HTTPS_PROXY"] = "http://variable";
  options.kubeconfig = write_kubeconfig("config", "");
  CHECK(proxy() == "http://variable");
  write_kubeconfig("config", "", "server: 'https://api', proxy-url: 'http://file'");
  CHECK(proxy() == "http://file");
  options.proxy_url = "http://flag";
  CHECK(proxy() == "http://flag");
}

}  // namespace
}  // namespace webhook_init::test
