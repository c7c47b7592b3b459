#include "kube/auth/exec_plugin.hpp"

#include <unistd.h>

#include "base/child_process.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/yaml.hpp"

namespace webhook_init::kube::auth {
namespace {

json::object describe_cluster(const http::Endpoint& cluster, const ExecPlugin& plugin) {
  json::object fields{{"server", cluster.url}};
  if (!cluster.server_name.empty()) fields["tls-server-name"] = cluster.server_name;
  if (cluster.skip_verification) fields["insecure-skip-tls-verify"] = true;
  if (!cluster.ca_bundle.empty()) fields["certificate-authority-data"] = base64_encode(cluster.ca_bundle);
  if (!cluster.proxy_url.empty()) fields["proxy-url"] = cluster.proxy_url;
  if (plugin.disable_compression) fields["disable-compression"] = true;
  const std::string& config = plugin.cluster_config;
  fields["config"] = config.empty() ? json::value() : parse_json(config, "the cluster's exec extension");
  return fields;
}

std::optional<Time> parse_expiry(std::string text) {
  if (text.empty()) return std::nullopt;
  // strptime knows no fractions of a second.
  if (const std::size_t dot = text.find('.'); dot != std::string::npos) {
    text.erase(dot, text.find_first_not_of("0123456789", dot + 1) - dot);
  }
  const std::optional<Time> expiry = parse_time(text, "%Y-%m-%dT%T%z");
  if (!expiry) throw Error(reason::cluster_access_invalid, "its expirationTimestamp is not an RFC 3339 time");
  return expiry;
}

bool is_interactive(const ExecPlugin& plugin) {
  const bool terminal = isatty(STDIN_FILENO) == 1;
  if (plugin.interaction == Interaction::always && !terminal) {
    throw Error(reason::cluster_access_invalid,
                "its interactiveMode is Always, but standard input is not a terminal");
  }
  return terminal && plugin.interaction != Interaction::never;
}

}  // namespace

std::string plugin_request(const ExecPlugin& plugin, const http::Endpoint& cluster, bool interactive) {
  json::object spec{{"interactive", interactive}};
  if (plugin.wants_cluster) spec["cluster"] = describe_cluster(cluster, plugin);
  return json::serialize(
      json::object{{"kind", "ExecCredential"}, {"apiVersion", plugin.api_version}, {"spec", spec}});
}

Credentials parse_plugin_output(const ExecPlugin& plugin, std::string_view output) {
  const std::vector<json::value> documents = parse_yaml(output, "its output", Scalars::text);
  if (documents.empty() || string_at(documents.front(), "/kind") != "ExecCredential") {
    throw Error(reason::cluster_access_invalid, "it printed no ExecCredential");
  }
  const json::value& reply = documents.front();
  if (const std::string version = string_at(reply, "/apiVersion"); version != plugin.api_version) {
    throw Error(reason::cluster_access_invalid,
                "it answered in apiVersion \"{}\", but the kubeconfig asks for {}", version,
                plugin.api_version);
  }
  const std::string token(trim(string_at(reply, "/status/token")));
  Credentials credentials{token.empty() ? "" : "Bearer " + token,
                          string_at(reply, "/status/clientCertificateData"),
                          string_at(reply, "/status/clientKeyData"),
                          parse_expiry(string_at(reply, "/status/expirationTimestamp"))};
  if (credentials.certificate.empty() != credentials.key.empty()) {
    throw Error(reason::cluster_access_invalid,
                "it gave only one of clientCertificateData and clientKeyData");
  }
  if (token.empty() && credentials.key.empty())
    throw Error(reason::cluster_access_invalid, "it gave neither a token nor a client certificate");
  return credentials;
}

Credentials run_plugin(const ExecPlugin& plugin, const http::Endpoint& cluster, const StringMap& environment,
                       Duration time_limit) {
  const std::optional<std::string> program = find_program(plugin.command, value_at(environment, "PATH"));
  if (!program) {
    std::vector<std::string> hint = split(plugin.install_hint, '\n');
    std::erase(hint, "");
    throw Error(reason::cluster_access_invalid, "the kubeconfig's credential plugin {} was not found; {}",
                plugin.command,
                hint.empty() ? "install it, or correct PATH or exec.command" : join(hint, " "));
  }
  log::debug("running the credential plugin {}", *program);
  try {
    ProcessSpec command{*program, plugin.arguments, plugin.environment, is_interactive(plugin)};
    command.environment.insert(environment.begin(), environment.end());
    command.environment["KUBERNETES_EXEC_INFO"] = plugin_request(plugin, cluster, command.shares_input);
    return parse_plugin_output(plugin, output_of(command, time_limit));
  } catch (const Error& error) {
    throw Error(
        reason::cluster_access_invalid,
        "no credentials from the kubeconfig's plugin {}: {}; check that kubectl works with this context",
        plugin.command, error.what());
  }
}

}  // namespace webhook_init::kube::auth
