#include "kube/auth/connect.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/file.hpp"
#include "base/log.hpp"
#include "kube/auth/auth_transport.hpp"
#include "kube/auth/kubeconfig.hpp"
#include "kube/auth/proxy_environment.hpp"

namespace webhook_init::kube::auth {
namespace {

namespace fs = std::filesystem;

/// Other errors, such as a lack of permission, are left for the read to explain.
bool is_absent(const fs::path& path) {
  std::error_code ignored;
  return fs::status(path, ignored).type() == fs::file_type::not_found;
}

/// A pipe, as in `--kubeconfig <(...)`, gives its text once, and both the namespace and the connection need
/// it.
std::string read_repeatably(const fs::path& path) {
  static std::map<fs::path, std::string> piped;
  std::error_code ignored;
  if (!fs::is_fifo(path, ignored)) return read_bytes(path);
  if (!piped.contains(path)) piped[path] = read_bytes(path);
  return piped[path];
}

std::vector<std::string> kubeconfig_places(const Options& options) {
  if (!options.kubeconfig.empty()) return {options.kubeconfig};
  // Whoever names a service account means to use it.
  const bool wants_pod = !options.service_account_dir.empty() && options.context.empty();
  if (!options.search_for_kubeconfig || wants_pod) return {};
  const std::string list = value_at(options.environment, "KUBECONFIG");
  if (!list.empty()) return split(list, ':');
  // A pod's user often has a HOME, such as /root, that it may not look into.
  const std::string home = value_at(options.environment, "HOME");
  if (home.empty() || ::access(home.c_str(), X_OK) != 0) return {};
  return {home + "/.kube/config"};
}

Kubeconfig load_kubeconfig(const Options& options) {
  Kubeconfig kubeconfig;
  for (const std::string& file : kubeconfig_places(options)) {
    if (options.kubeconfig.empty() && is_absent(file)) continue;
    kubeconfig.add(read_repeatably(file), fs::absolute(file));
  }
  return kubeconfig;
}

fs::path service_account_directory(const Options& options) {
  return options.service_account_dir.empty() ? "/var/run/secrets/kubernetes.io/serviceaccount"
                                             : options.service_account_dir;
}

std::optional<std::string> server_of_pod(const StringMap& environment) {
  const std::string host = value_at(environment, "KUBERNETES_SERVICE_HOST");
  const std::string port = value_at(environment, "KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) return std::nullopt;
  const bool needs_brackets = host.find(':') != std::string::npos && !host.starts_with('[');
  return needs_brackets ? fmt::format("https://[{}]:{}", host, port)
                        : fmt::format("https://{}:{}", host, port);
}

Error no_cluster(const Options& options) {
  const std::string no_pod =
      "KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT is unset, so this is not a pod";
  const std::vector<std::string> files = kubeconfig_places(options);
  if (files.empty())
    return Error(reason::cluster_access_invalid, "no cluster to talk to: {}; give --kubeconfig", no_pod);
  if (std::ranges::all_of(files, is_absent)) {
    return Error(reason::cluster_access_invalid,
                 "no cluster to talk to: there is no kubeconfig at {}, and {}; give --kubeconfig",
                 join(files, ":"), no_pod);
  }
  return Error(reason::cluster_access_invalid,
               "no cluster to talk to: kubeconfig {} has no current-context; give --context",
               join(files, ":"));
}

RestConfig rest_config_of_pod(const Options& options) {
  const std::optional<std::string> server = server_of_pod(options.environment);
  if (!server) throw no_cluster(options);
  if (!options.kubeconfig.empty()) {
    log::warning(
        reason::kubeconfig_empty,
        "kubeconfig {} is empty or has no current-context, so the pod's service account is used; give "
        "--context to choose a context",
        options.kubeconfig);
  }
  const fs::path directory = service_account_directory(options);
  RestConfig rest_config{.server = *server,
                         .ca_bundle = {"", directory / "ca.crt"},
                         .user = {.token_file = directory / "token"}};
  if (is_absent(rest_config.user.token_file)) {
    throw Error(
        reason::cluster_access_invalid,
        "there is no service account token at {}; automountServiceAccountToken is probably false on the pod "
        "or its ServiceAccount: turn it on, or mount a projected token and give --service-account-dir",
        rest_config.user.token_file.string());
  }
  if (is_absent(rest_config.ca_bundle.file)) {
    log::warning(reason::service_account_ca_missing,
                 "there is no {}, so only the system's CAs can verify the API server; project the "
                 "ConfigMap kube-root-ca.crt beside the token",
                 rest_config.ca_bundle.file.string());
    rest_config.ca_bundle = {};
  }
  return rest_config;
}

}  // namespace

std::string default_namespace(const Options& options) {
  if (std::string name = value_at(options.environment, "POD_NAMESPACE"); !name.empty()) return name;
  if (std::optional<std::string> name = load_kubeconfig(options).context_namespace(options.context))
    return *name;
  const fs::path file = service_account_directory(options) / "namespace";
  const bool in_pod = server_of_pod(options.environment) || !options.service_account_dir.empty();
  if (!in_pod || is_absent(file)) return "default";
  const std::string name(trim(read_file(file)));
  return name.empty() ? "default" : name;
}

Connection connect(const Options& options, http::Network& network, Deadline& deadline) {
  std::optional<RestConfig> configured = load_kubeconfig(options).rest_config(options.context);
  const bool in_pod = !configured;
  RestConfig rest_config = configured ? std::move(*configured) : rest_config_of_pod(options);
  if (!options.proxy_url.empty()) rest_config.proxy_url = options.proxy_url;
  // Platforms inject proxy variables into pods for outside traffic, and often leave the API out of NO_PROXY.
  if (rest_config.proxy_url.empty() && !in_pod) {
    rest_config.ambient_proxy_url = proxy_from_environment(rest_config.server, options.environment);
  }
  if (rest_config.skip_verification) {
    log::warning(reason::api_server_unverified,
                 "not verifying {}, as the kubeconfig has insecure-skip-tls-verify", rest_config.server);
  }
  std::string address = rest_config.server;
  auto session =
      std::make_unique<AuthTransport>(std::move(rest_config), options.environment, network, deadline);
  return {std::move(session), std::move(address), in_pod};
}

}  // namespace webhook_init::kube::auth
