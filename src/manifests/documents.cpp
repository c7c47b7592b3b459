#include "manifests/documents.hpp"

#include <set>

#include "base/error.hpp"
#include "manifests/schema.hpp"

namespace webhook_init::manifests {
namespace {

/// Unlike `string_at`, for objects whose shape is not yet checked.
std::string text_or(const json::value& object, std::string_view pointer, std::string_view otherwise) {
  const json::value* found = find_at(object, pointer);
  return std::string(found != nullptr && found->is_string() ? std::string_view(found->get_string())
                                                            : otherwise);
}

void check_type(const json::value& object) {
  const std::string kind = text_or(object, "/kind", "");
  const std::string version = text_or(object, "/apiVersion", "");
  if (kind.empty()) throw Error(reason::input_invalid, "it has no kind, so it is not a Kubernetes object");
  if (kind != mutating_kind && kind != validating_kind) {
    throw Error(reason::input_invalid, "--apply takes only {} and {}; name only the files that hold those{}",
                mutating_kind, validating_kind,
                kind == "Service" ? ", and let --expose create the Service" : "");
  }
  if (version == "admissionregistration.k8s.io/v1beta1") {
    throw Error(reason::input_invalid,
                "Kubernetes 1.22 removed v1beta1; use {}, with sideEffects and admissionReviewVersions",
                api_version);
  }
  if (version != api_version) throw Error(reason::input_invalid, "apiVersion must be {}", api_version);
}

void check_webhooks(const json::value& configuration) {
  std::set<std::string> names;
  for (const json::value& webhook : array_at(configuration, "/webhooks")) {
    const std::string name = string_at(webhook, "/name");
    if (!names.insert(name).second)
      throw Error(reason::input_invalid, "two webhooks are named {}; rename one", name);
    if (object_at(webhook, "/clientConfig").empty())
      throw Error(reason::input_invalid, "webhook {} has no clientConfig.service or url", name);
    if (string_at(configuration, "/kind") == validating_kind &&
        find_at(webhook, "/reinvocationPolicy") != nullptr) {
      throw Error(reason::input_invalid,
                  "webhook {} has a reinvocationPolicy, which only mutating webhooks take", name);
    }
  }
}

json::value configuration_from(const json::value& object, const json::value* typed,
                               const std::string& place) {
  try {
    check_type(object);
    json::value configuration = conform_configuration(object, typed);
    check_webhooks(configuration);
    return configuration;
  } catch (const Error& failure) {
    const bool named = find_at(object, "/kind") != nullptr && find_at(object, "/metadata/name") != nullptr;
    throw Error(reason::input_invalid, "{}{}: {}", place, named ? " (" + title_of(object) + ')' : "",
                failure.what());
  }
}

void collect(const json::value& object, const json::value* typed, const std::string& place,
             std::vector<json::value>& found) {
  const std::string kind = text_or(object, "/kind", "");
  if (!kind.ends_with("List")) {
    found.push_back(configuration_from(object, typed, place));
    return;
  }
  const json::value* items = find_at(object, "/items");
  if (!object.get_object().contains("items") || (items != nullptr && !items->is_array())) {
    throw Error(reason::input_invalid, "{}: a {} needs a list named items", place, kind);
  }
  std::size_t number = 0;
  for (json::value item : array_at(object, "/items")) {
    // The API server leaves the type out of a typed list's items.
    if (kind != "List" && item.is_object()) {
      item.get_object().emplace("apiVersion", text_or(object, "/apiVersion", ""));
      item.get_object().emplace("kind", kind.substr(0, kind.rfind("List")));
    }
    const json::value* typed_item = typed == nullptr ? nullptr : &typed->at("items").at(number);
    collect(item, typed_item, fmt::format("{}, item {}", place, ++number), found);
  }
}

}  // namespace

std::string title_of(const json::value& object) {
  return text_or(object, "/kind", "?") + '/' + text_or(object, "/metadata/name", "?");
}

std::vector<json::value> read_configurations(std::string_view text, std::string_view source,
                                             YamlTotals& totals, UnknownFields unknown) {
  const std::vector<json::value> documents = parse_yaml(text, source, Scalars::text, totals);
  // Only YAML itself can tell the type of a field that we do not know.
  std::vector<json::value> typed;
  if (unknown == UnknownFields::pass_on) typed = parse_yaml(text, source, Scalars::typed);
  std::vector<json::value> found;
  for (std::size_t index = 0; index < documents.size(); ++index) {
    collect(documents[index], typed.empty() ? nullptr : &typed.at(index),
            fmt::format("{}, document {}", source, index + 1), found);
  }
  return found;
}

}  // namespace webhook_init::manifests
