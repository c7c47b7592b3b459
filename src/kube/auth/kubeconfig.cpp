#include "kube/auth/kubeconfig.hpp"

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <set>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file.hpp"

namespace webhook_init::kube::auth {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view plugin_v1 = "client.authentication.k8s.io/v1";
constexpr std::string_view plugin_v1beta1 = "client.authentication.k8s.io/v1beta1";
constexpr std::string_view plugin_extension = "client.authentication.k8s.io/exec";

/// Runs `read`, and tells where any Error was found.
template <typename Read>
auto within(const fs::path& file, const std::string& label, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw Error(reason::cluster_access_invalid, "kubeconfig {}: {}{}{}", file.string(), label,
                label.empty() ? "" : ": ", error.what());
  }
}

/// YAML 1.1's booleans, which are client-go's.
bool switch_at(const json::value& fields, std::string_view pointer) {
  const std::string word = lower(string_at(fields, pointer));
  if (word == "true" || word == "yes" || word == "y" || word == "on") return true;
  if (word.empty() || word == "false" || word == "no" || word == "n" || word == "off") return false;
  throw Error(reason::cluster_access_invalid, "{} must be true or false", pointer.substr(1));
}

fs::path beside(const fs::path& file, const std::string& path) {
  return path.empty() ? fs::path() : (file.parent_path() / path).lexically_normal();
}

PemSource pem_source_at(const json::value& fields, const std::string& name, const fs::path& file) {
  const std::optional<std::string> data = base64_decode(string_at(fields, '/' + name + "-data"));
  if (!data)
    throw Error(reason::cluster_access_invalid, "{}-data is not base64; encode the whole PEM file", name);
  PemSource source{decode_text(*data, "the file encoded in " + name + "-data"),
                   beside(file, string_at(fields, '/' + name))};
  if (!source.data.empty() && !source.file.empty())
    throw Error(reason::cluster_access_invalid, "it has both {0} and {0}-data; keep one", name);
  return source;
}

std::string server_url(const std::string& text) {
  if (text.empty()) throw Error(reason::cluster_access_invalid, "it has no server; add the API server's URL");
  const std::string whole = text.find("://") == std::string::npos ? "http://" + text : text;
  const auto url = boost::urls::parse_uri(whole);
  const std::string scheme = url ? lower(url->scheme()) : "";
  if ((scheme != "https" && scheme != "http") || url->encoded_host().empty()) {
    throw Error(reason::cluster_access_invalid, "server is not a URL such as https://HOST:PORT");
  }
  return scheme + "://" + std::string(url->encoded_host_and_port()) + std::string(url->encoded_path());
}

RestConfig read_cluster(const json::value& fields, const fs::path& file) {
  RestConfig rest_config;
  rest_config.server = server_url(string_at(fields, "/server"));
  rest_config.proxy_url = string_at(fields, "/proxy-url");
  if (!rest_config.server.starts_with("https:")) return rest_config;
  rest_config.ca_bundle = pem_source_at(fields, "certificate-authority", file);
  rest_config.server_name = string_at(fields, "/tls-server-name");
  rest_config.skip_verification = switch_at(fields, "/insecure-skip-tls-verify");
  if (rest_config.skip_verification && !rest_config.ca_bundle.empty()) {
    throw Error(reason::cluster_access_invalid,
                "it has both a certificate authority and insecure-skip-tls-verify; keep one");
  }
  return rest_config;
}

const json::value* plugin_config(const json::value& cluster) {
  for (const json::value& extension : array_at(cluster, "/extensions")) {
    if (string_at(extension, "/name") == plugin_extension) return find_at(extension, "/extension");
  }
  return nullptr;
}

Interaction read_interaction(const std::string& mode, const std::string& api_version) {
  if (mode == "Never") return Interaction::never;
  if (mode == "Always") return Interaction::always;
  if (mode == "IfAvailable" || (mode.empty() && api_version == plugin_v1beta1))
    return Interaction::if_available;
  throw Error(reason::cluster_access_invalid,
              "exec needs an interactiveMode of Never, IfAvailable or Always");
}

ExecPlugin read_plugin(const json::value& fields, const fs::path& file) {
  ExecPlugin plugin;
  plugin.api_version = string_at(fields, "/exec/apiVersion");
  if (plugin.api_version != plugin_v1 && plugin.api_version != plugin_v1beta1) {
    throw Error(
        reason::cluster_access_invalid,
        "exec has apiVersion \"{}\", not {} or v1beta1; update the plugin and write the kubeconfig again",
        plugin.api_version, plugin_v1);
  }
  plugin.command = string_at(fields, "/exec/command");
  if (plugin.command.empty())
    throw Error(reason::cluster_access_invalid, "exec has no command; name the plugin's program");
  if (plugin.command.find('/') != std::string::npos) plugin.command = beside(file, plugin.command);
  plugin.arguments = strings_at(fields, "/exec/args");
  for (const json::value& variable : array_at(fields, "/exec/env")) {
    const std::string name = string_at(variable, "/name");
    if (name.empty()) throw Error(reason::cluster_access_invalid, "exec has an env entry without a name");
    plugin.environment[name] = string_at(variable, "/value");
  }
  plugin.install_hint = trim(string_at(fields, "/exec/installHint"));
  plugin.wants_cluster = switch_at(fields, "/exec/provideClusterInfo");
  plugin.interaction = read_interaction(string_at(fields, "/exec/interactiveMode"), plugin.api_version);
  return plugin;
}

User read_user(const json::value& fields, const fs::path& file) {
  if (find_at(fields, "/auth-provider") != nullptr) {
    throw Error(
        reason::cluster_access_invalid,
        "auth-provider is not supported; use an exec plugin, such as gke-gcloud-auth-plugin for GKE or "
        "kubelogin for AKS and OIDC");
  }
  User user;
  user.token = trim(string_at(fields, "/token"));
  user.token_file = beside(file, string_at(fields, "/tokenFile"));
  user.username = string_at(fields, "/username");
  user.password = string_at(fields, "/password");
  const bool has_token = !user.token.empty() || !user.token_file.empty();
  if (has_token && !user.username.empty())
    throw Error(reason::cluster_access_invalid, "it has both a token and a username; keep one");

  user.certificate = pem_source_at(fields, "client-certificate", file);
  if (!user.certificate.empty()) {
    user.key = pem_source_at(fields, "client-key", file);
    if (user.key.empty())
      throw Error(reason::cluster_access_invalid,
                  "it has a client certificate but no client-key or client-key-data");
  }
  if (find_at(fields, "/exec") != nullptr && !has_token && user.username.empty() &&
      user.certificate.empty()) {
    user.plugin = read_plugin(fields, file);
  }
  return user;
}

http::Headers read_impersonation(const json::value& fields) {
  http::Headers headers;
  if (const std::string uid = string_at(fields, "/as-uid"); !uid.empty())
    headers.emplace_back("Impersonate-Uid", uid);
  for (const std::string& group : strings_at(fields, "/as-groups"))
    headers.emplace_back("Impersonate-Group", group);
  for (const auto& extra : object_at(fields, "/as-user-extra")) {
    const std::string name =
        "Impersonate-Extra-" + boost::urls::encode(extra.key(), boost::urls::unreserved_chars);
    for (const std::string& value : strings_at(extra.value(), "")) headers.emplace_back(name, value);
  }
  const std::string user = string_at(fields, "/as");
  if (user.empty() && !headers.empty())
    throw Error(reason::cluster_access_invalid, "as-uid, as-groups and as-user-extra need a user in \"as\"");
  if (!user.empty()) headers.emplace(headers.begin(), "Impersonate-User", user);
  return headers;
}

/// Only the first document counts, as in client-go.
json::value parse_document(std::string_view text, const fs::path& path, Scalars scalars, YamlTotals& totals) {
  std::vector<json::value> documents = parse_yaml(text, "kubeconfig " + path.string(), scalars, totals);
  return documents.empty() ? json::object() : std::move(documents.front());
}

/// A plugin's configuration is free-form, so unlike the fields that we know it needs YAML's own types.
void restore_extension_types(json::value& document, std::string_view text, const fs::path& path) {
  const json::array& clusters = array_at(document, "/clusters");
  const auto configures_plugin = [](const json::value& item) {
    const json::value* cluster = find_at(item, "/cluster");
    return cluster != nullptr && plugin_config(*cluster) != nullptr;
  };
  if (std::ranges::none_of(clusters, configures_plugin)) return;
  YamlTotals counted_already;
  const json::value typed = parse_document(text, path, Scalars::typed, counted_already);
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    if (!configures_plugin(clusters[i])) continue;
    const std::string pointer = fmt::format("/clusters/{}/cluster/extensions", i);
    document.at_pointer(pointer) = array_at(typed, pointer);
  }
}

}  // namespace

void Kubeconfig::add(std::string_view text, const fs::path& path) {
  json::value document = parse_document(text, path, Scalars::text, totals_);
  files_.push_back(path.string());
  const auto add_entries = [&](Entries& entries, const std::string& kind) {
    std::set<std::string> seen;
    for (const json::value& item : array_at(document, '/' + kind + 's')) {
      const std::string name = string_at(item, "/name");
      const std::string label = fmt::format("{} \"{}\"", kind, name);
      if (!seen.insert(name).second)
        throw Error(reason::cluster_access_invalid, "{} appears twice; remove one", label);
      entries.try_emplace(name, Entry{object_at(item, '/' + kind), path, label});
    }
  };
  within(path, "", [&] {
    if (const std::string kind = string_at(document, "/kind");
        !document.is_object() || (!kind.empty() && kind != "Config")) {
      throw Error(reason::cluster_access_invalid,
                  "it is not a YAML or JSON object of kind Config; check that it is the file you meant");
    }
    restore_extension_types(document, text, path);
    add_entries(clusters_, "cluster");
    add_entries(users_, "user");
    add_entries(contexts_, "context");
    if (current_context_.empty()) current_context_ = string_at(document, "/current-context");
  });
}

std::optional<RestConfig> Kubeconfig::rest_config(const std::string& context) const {
  const Entry* chosen = find_context(context);
  if (chosen == nullptr) return std::nullopt;
  const auto name_of = [&](std::string_view pointer) {
    return within(chosen->file, chosen->label, [&] { return string_at(chosen->fields, pointer); });
  };
  const Entry& cluster = find(clusters_, "cluster", name_of("/cluster"));
  RestConfig rest_config =
      within(cluster.file, cluster.label, [&] { return read_cluster(cluster.fields, cluster.file); });

  const std::string user_name = name_of("/user");
  const bool encrypted = rest_config.server.starts_with("https:");
  if (!users_.contains(user_name) && (user_name.empty() || !encrypted)) return rest_config;
  const Entry& user = find(users_, "user", user_name);
  within(user.file, user.label, [&] {
    rest_config.impersonation = read_impersonation(user.fields);
    if (encrypted) rest_config.user = read_user(user.fields, user.file);
  });
  if (std::optional<ExecPlugin>& plugin = rest_config.user.plugin) {
    if (const json::value* config = plugin_config(cluster.fields))
      plugin->cluster_config = json::serialize(*config);
    plugin->disable_compression = within(cluster.file, cluster.label,
                                         [&] { return switch_at(cluster.fields, "/disable-compression"); });
  }
  return rest_config;
}

std::optional<std::string> Kubeconfig::context_namespace(const std::string& context) const {
  const Entry* chosen = find_context(context);
  if (chosen == nullptr) return std::nullopt;
  std::string name =
      within(chosen->file, chosen->label, [&] { return string_at(chosen->fields, "/namespace"); });
  return name.empty() ? std::nullopt : std::optional(std::move(name));
}

const Kubeconfig::Entry* Kubeconfig::find_context(const std::string& context) const {
  const std::string& name = context.empty() ? current_context_ : context;
  return name.empty() ? nullptr : &find(contexts_, "context", name);
}

const Kubeconfig::Entry& Kubeconfig::find(const Entries& entries, std::string_view kind,
                                          const std::string& name) const {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  if (files_.empty())
    throw Error(reason::cluster_access_invalid, "there is no kubeconfig to hold {} \"{}\"; give --kubeconfig",
                kind, name);
  std::vector<std::string> names;
  for (const auto& entry : entries) names.push_back(entry.first);
  throw Error(reason::cluster_access_invalid, "kubeconfig {} has no {} \"{}\"; it has {}", join(files_, ":"),
              kind, name, names.empty() ? "none" : join(names));
}

}  // namespace webhook_init::kube::auth
