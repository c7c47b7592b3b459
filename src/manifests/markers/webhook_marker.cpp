#include "manifests/markers/webhook_marker.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "manifests/schema.hpp"

namespace webhook_init::manifests {
namespace {

namespace tables {

using enum Key::Type;
constexpr bool required = true;

constexpr auto webhook = std::to_array<Key>({
    {"mutating", flag, required},
    {"name", text, required},
    {"failurePolicy", text, required},
    {"groups", list, required},
    {"versions", list, required},
    {"resources", list, required},
    {"verbs", list, required},
    {"admissionReviewVersions", list, required},
    {"sideEffects", text},
    {"path", text},
    {"url", text},
    {"serviceName", text},
    {"serviceNamespace", text},
    {"servicePort", number},
    {"matchPolicy", text},
    {"timeoutSeconds", number},
    {"reinvocationPolicy", text},
    {"webhookVersions", list},
    {"patch", text},
});
constexpr auto configuration = std::to_array<Key>({{"mutating", flag, required}, {"name", text}});
constexpr auto older = std::to_array<Key>({
    {"type", text, required},
    {"name", text, required},
    {"path", text, required},
    {"groups", list, required},
    {"resources", list, required},
    {"verbs", list, required},
    {"versions", list},
    {"failure-policy", text},
    // The server keys, from here on.
    {"port", number},
    {"cert-dir", text},
    {"service", text},
    {"selector", list},
    {"secret", text},
    {"host", text},
    {"mutating-webhook-config-name", text},
    {"validating-webhook-config-name", text},
});

}  // namespace tables

using Spellings = std::initializer_list<std::string_view>;

/// The API's spelling of a word given in any case.
std::optional<std::string> spelled(std::string_view word, Spellings spellings) {
  const auto* found = std::ranges::find(spellings, lower(word), lower);
  return found == spellings.end() ? std::nullopt : std::optional<std::string>(*found);
}

std::string choice(const json::value& arguments, const std::string& key, Spellings spellings) {
  if (const auto word = spelled(string_at(arguments, '/' + key), spellings)) return *word;
  throw Error(reason::input_invalid, "{} must be {}", key,
              join({spellings.begin(), spellings.end()}, " or "));
}

std::string given_or(const json::value& arguments, std::string_view pointer, std::string_view otherwise) {
  const std::string value = string_at(arguments, pointer);
  return value.empty() ? std::string(otherwise) : value;
}

json::array rules_from(const json::value& arguments) {
  std::vector<std::string> groups = strings_at(arguments, "/groups");
  std::ranges::replace(groups, "core", "");
  std::vector<std::string> verbs = strings_at(arguments, "/verbs");
  for (std::string& verb : verbs)
    verb = spelled(verb, {"CREATE", "UPDATE", "DELETE", "CONNECT"}).value_or(verb);
  const bool has_versions = find_at(arguments, "/versions") != nullptr;
  json::array rules;
  rules.push_back(
      json::object{{"apiGroups", to_json(groups)},
                   {"apiVersions", has_versions ? array_at(arguments, "/versions") : json::array(1, "*")},
                   {"operations", to_json(verbs)},
                   {"resources", array_at(arguments, "/resources")}});
  return rules;
}

json::object client_from(const json::value& arguments) {
  const std::string path = string_at(arguments, "/path");
  const std::string url = string_at(arguments, "/url");
  if (path.empty() == url.empty()) throw Error(reason::input_invalid, "give exactly one of path and url");
  if (path.empty()) return json::object{{"url", url}};
  json::object service{{"name", given_or(arguments, "/serviceName", placeholder_service)},
                       {"namespace", given_or(arguments, "/serviceNamespace", placeholder_namespace)},
                       {"path", path}};
  if (const auto port = integer_at(arguments, "/servicePort")) service["port"] = *port;
  return json::object{{"service", service}};
}

/// controller-gen decodes the patched webhook over the old one: null removes nothing, and the maps of a list
/// merge by position.
void overlay(json::value& base, const json::value& patch) {
  if (base.is_object() && patch.is_object()) {
    for (const auto& member : patch.get_object()) overlay(base.get_object()[member.key()], member.value());
  } else if (base.is_array() && patch.is_array()) {
    base.get_array().resize(patch.get_array().size());
    for (std::size_t index = 0; index < patch.get_array().size(); ++index)
      overlay(base.at(index), patch.at(index));
  } else if (!patch.is_null()) {
    base = patch;
  }
}

json::value patched(json::value webhook, std::string_view patch_text) {
  const json::value patch = parse_json(patch_text, "patch");
  if (!patch.is_object()) throw Error(reason::input_invalid, "patch must be a JSON object");
  overlay(webhook, patch);
  try {
    return conform_webhook(webhook);
  } catch (const Error& failure) {
    throw Error(reason::input_invalid, "patch: {}", failure.what());
  }
}

/// As Go's `omitempty` does. An empty selector is kept, as it is there.
json::value without_empty_lists(const json::value& value) {
  if (value.is_array()) {
    json::array items;
    for (const json::value& item : value.get_array()) items.push_back(without_empty_lists(item));
    return items;
  }
  if (!value.is_object()) return value;
  json::object members;
  for (const auto& [key, item] : value.get_object()) {
    if (item == json::array() || (key == "matchLabels" && item == json::object())) continue;
    members[key] = without_empty_lists(item);
  }
  return members;
}

json::object webhook_from(const json::value& arguments) {
  const std::string failure_policy = string_at(arguments, "/failurePolicy");
  json::object webhook{
      {"name", string_at(arguments, "/name")},
      {"admissionReviewVersions", array_at(arguments, "/admissionReviewVersions")},
      {"clientConfig", client_from(arguments)},
      {"failurePolicy", spelled(failure_policy, {"Fail", "Ignore"}).value_or(failure_policy)}};
  if (!string_at(arguments, "/matchPolicy").empty()) {
    webhook["matchPolicy"] = choice(arguments, "matchPolicy", {"Exact", "Equivalent"});
  }
  if (const auto policy = spelled(string_at(arguments, "/reinvocationPolicy"), {"Never", "IfNeeded"})) {
    webhook["reinvocationPolicy"] = *policy;
  }
  webhook["rules"] = rules_from(arguments);
  webhook["sideEffects"] =
      spelled(string_at(arguments, "/sideEffects"), {"None", "NoneOnDryRun"}).value_or("");
  if (const auto seconds = integer_at(arguments, "/timeoutSeconds").value_or(0))
    webhook["timeoutSeconds"] = seconds;
  return webhook;
}

std::pair<std::string, std::string> halves(std::string_view key, std::string_view value,
                                           std::string_view form) {
  const std::vector<std::string> parts = split(value, ':');
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty())
    throw Error(reason::input_invalid, "{} must have the form {}", key, form);
  return {parts[0], parts[1]};
}

bool is_older_mutating(const json::value& arguments) {
  return choice(arguments, "type", {"mutating", "validating"}) == "mutating";
}

std::string older_failure_policy(const json::value& arguments) {
  return std::string(choice(arguments, "failure-policy", {"Fail", "Ignore"}));
}

}  // namespace

const std::span<const Key> webhook_keys = tables::webhook;
const std::span<const Key> configuration_keys = tables::configuration;
const std::span<const Key> older_keys = tables::older;

MarkedWebhook marked_webhook(const json::value& arguments) {
  require_keys(arguments, webhook_keys);
  for (const std::string& version : strings_at(arguments, "/webhookVersions")) {
    if (version != "v1")
      throw Error(reason::input_invalid, "webhookVersions must be v1; Kubernetes 1.22 removed v1beta1");
  }
  json::value webhook = webhook_from(arguments);
  if (const std::string patch = string_at(arguments, "/patch"); !trim(patch).empty()) {
    webhook = patched(std::move(webhook), patch);
  }
  const bool mutating = flag_at(arguments, "/mutating");
  if (!mutating) webhook.get_object().erase("reinvocationPolicy");

  // After the patch, which may supply them.
  choice(webhook, "sideEffects", {"None", "NoneOnDryRun"});
  const std::int64_t timeout = integer_at(webhook, "/timeoutSeconds").value_or(1);
  if (timeout < 1 || timeout > 30) throw Error(reason::input_invalid, "timeoutSeconds must be from 1 to 30");
  if (array_at(webhook, "/admissionReviewVersions").empty())
    throw Error(reason::input_invalid, "admissionReviewVersions is empty; use v1");
  return {mutating, without_empty_lists(webhook)};
}

bool is_server_key(std::string_view name) {
  return std::ranges::find(tables::older, name, &Key::name) >=
         std::ranges::find(tables::older, "port", &Key::name);
}

void check_older_choices(const json::value& arguments) {
  if (find_at(arguments, "/type") != nullptr) is_older_mutating(arguments);
  if (find_at(arguments, "/failure-policy") != nullptr) older_failure_policy(arguments);
}

std::optional<MarkedWebhook> older_marked_webhook(const json::value& arguments) {
  const auto is_for_server = [](const json::key_value_pair& member) { return is_server_key(member.key()); };
  if (std::ranges::all_of(arguments.get_object(), is_for_server)) return std::nullopt;
  require_keys(arguments, older_keys);
  if (string_at(arguments, "/path").empty()) throw Error(reason::input_invalid, "path is empty");
  json::object webhook{{"name", string_at(arguments, "/name")},
                       {"admissionReviewVersions", json::array{"v1", "v1beta1"}},
                       {"clientConfig", client_from(arguments)}};
  if (find_at(arguments, "/failure-policy") != nullptr) {
    webhook["failurePolicy"] = older_failure_policy(arguments);
  }
  webhook["rules"] = rules_from(arguments);
  webhook["sideEffects"] = "None";
  return MarkedWebhook{is_older_mutating(arguments), without_empty_lists(webhook)};
}

ServerDefaults server_defaults_from(const json::value& arguments) {
  const std::int64_t port = integer_at(arguments, "/port").value_or(443);
  if (port < 1 || port > 65535) throw Error(reason::input_invalid, "port must be from 1 to 65535");
  ServerDefaults defaults{.port = static_cast<int>(port),
                          .cert_dir = string_at(arguments, "/cert-dir"),
                          .host = string_at(arguments, "/host")};
  if (const std::string name = string_at(arguments, "/service"); !name.empty()) {
    if (!defaults.host.empty())
      throw Error(reason::input_invalid, "service and host exclude each other; remove one");
    std::tie(defaults.service_namespace, defaults.service) = halves("service", name, "NAMESPACE:NAME");
  } else if (defaults.host.empty()) {
    defaults.host = "localhost";
  }
  if (const std::string name = string_at(arguments, "/secret"); !name.empty()) {
    std::tie(defaults.secret_namespace, defaults.secret) = halves("secret", name, "NAMESPACE:NAME");
  }
  for (const std::string& label : strings_at(arguments, "/selector")) {
    if (!defaults.selector.insert(halves("selector", label, "KEY:VALUE;KEY:VALUE")).second) {
      throw Error(reason::input_invalid, "selector names a label twice");
    }
  }
  return defaults;
}

}  // namespace webhook_init::manifests
