#include "manifests/schema.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <span>

#include "base/error.hpp"

namespace webhook_init::manifests {
namespace {

enum class Shape { text, required_text, number, flag, texts, text_map, object, objects, dropped };
using enum Shape;

struct Field {
  std::string_view name;
  Shape shape;
  const Field* fields = nullptr;
  std::size_t field_count = 0;
};

constexpr Field nested(std::string_view name, Shape shape, std::span<const Field> fields) {
  return {name, shape, fields.data(), fields.size()};
}

constexpr auto expression_fields =
    std::to_array<Field>({{"key", required_text}, {"operator", required_text}, {"values", texts}});
constexpr auto selector_fields =
    std::to_array<Field>({{"matchLabels", text_map}, nested("matchExpressions", objects, expression_fields)});
constexpr auto rule_fields = std::to_array<Field>({{"apiGroups", texts},
                                                   {"apiVersions", texts},
                                                   {"operations", texts},
                                                   {"resources", texts},
                                                   {"scope", text}});
constexpr auto condition_fields =
    std::to_array<Field>({{"name", required_text}, {"expression", required_text}});
constexpr auto service_fields = std::to_array<Field>(
    {{"name", required_text}, {"namespace", required_text}, {"path", text}, {"port", number}});
constexpr auto client_fields =
    std::to_array<Field>({nested("service", object, service_fields), {"url", text}, {"caBundle", text}});
constexpr auto webhook_fields = std::to_array<Field>({
    {"name", required_text},
    nested("clientConfig", object, client_fields),
    nested("rules", objects, rule_fields),
    nested("namespaceSelector", object, selector_fields),
    nested("objectSelector", object, selector_fields),
    nested("matchConditions", objects, condition_fields),
    {"admissionReviewVersions", texts},
    {"failurePolicy", text},
    {"matchPolicy", text},
    {"reinvocationPolicy", text},
    {"sideEffects", text},
    {"timeoutSeconds", number},
});
constexpr auto owner_fields = std::to_array<Field>({
    {"apiVersion", required_text},
    {"kind", required_text},
    {"name", required_text},
    {"uid", required_text},
    {"controller", flag},
    {"blockOwnerDeletion", flag},
});
constexpr auto metadata_fields = std::to_array<Field>({
    {"name", required_text},
    {"labels", text_map},
    {"annotations", text_map},
    {"finalizers", texts},
    nested("ownerReferences", objects, owner_fields),
    {"creationTimestamp", dropped},
    {"deletionGracePeriodSeconds", dropped},
    {"deletionTimestamp", dropped},
    {"generateName", dropped},
    {"generation", dropped},
    {"managedFields", dropped},
    {"namespace", dropped},
    {"resourceVersion", dropped},
    {"selfLink", dropped},
    {"uid", dropped},
});
constexpr auto configuration_fields = std::to_array<Field>({
    {"apiVersion", text},
    {"kind", text},
    nested("metadata", object, metadata_fields),
    nested("webhooks", objects, webhook_fields),
});

json::value conform_object(const json::value& value, const json::value* typed, std::span<const Field> fields,
                           const std::string& path);

json::value conform_text(const json::value& value, const std::string& path) {
  if (!value.is_string()) throw Error(reason::input_invalid, "{} must be a string", path);
  return value;
}

json::value conform_number(const json::value& value, const std::string& path) {
  const std::string digits = value.is_string() ? std::string(value.get_string()) : json::serialize(value);
  std::int32_t result = 0;
  const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), result);
  if (failure != std::errc{} || end != digits.data() + digits.size()) {
    throw Error(reason::input_invalid, "{} must be a whole number", path);
  }
  return result;
}

json::value conform_flag(const json::value& value, const std::string& path) {
  const std::string word = value.is_string() ? lower(value.get_string()) : std::string();
  if (word != "true" && word != "false") throw Error(reason::input_invalid, "{} must be true or false", path);
  return word == "true";
}

json::value conform_text_map(const json::value& value, const std::string& path) {
  if (!value.is_object()) throw Error(reason::input_invalid, "{} must be a map", path);
  json::object result;
  for (const auto& [key, item] : value.get_object()) {
    // kubectl's record of an earlier apply, caBundle and all.
    if (key == "kubectl.kubernetes.io/last-applied-configuration") continue;
    result[key] = item.is_null() ? json::value("") : conform_text(item, path + '.' + std::string(key));
  }
  return result;
}

json::value conform_list(const json::value& value, const json::value* typed, const Field& field,
                         const std::string& path) {
  if (!value.is_array()) throw Error(reason::input_invalid, "{} must be a list", path);
  json::array result;
  for (const json::value& item : value.get_array()) {
    const std::string item_path = fmt::format("{}[{}]", path, result.size());
    result.push_back(field.shape == texts
                         ? conform_text(item, item_path)
                         : conform_object(item, typed == nullptr ? nullptr : &typed->at(result.size()),
                                          {field.fields, field.field_count}, item_path));
  }
  return result;
}

json::value conform(const json::value& value, const json::value* typed, const Field& field,
                    const std::string& path) {
  switch (field.shape) {
    case text:
    case required_text:
      return conform_text(value, path);
    case number:
      return conform_number(value, path);
    case flag:
      return conform_flag(value, path);
    case text_map:
      return conform_text_map(value, path);
    case texts:
    case objects:
      return conform_list(value, typed, field, path);
    case object:
      return conform_object(value, typed, {field.fields, field.field_count}, path);
    case dropped:
      break;
  }
  return nullptr;
}

json::value conform_object(const json::value& value, const json::value* typed, std::span<const Field> fields,
                           const std::string& path) {
  if (!value.is_object()) throw Error(reason::input_invalid, "{} must be a map", path);
  const std::string prefix = path.empty() ? path : path + '.';
  json::object result;
  for (const auto& member : value.get_object()) {
    const std::string name(member.key());
    const auto field = std::ranges::find(fields, name, &Field::name);
    const json::value* typed_member = typed == nullptr ? nullptr : typed->as_object().if_contains(name);
    if (field == fields.end()) {
      if (typed == nullptr || !path.starts_with("webhooks["))
        throw Error(reason::input_invalid, "unknown field {}{}; check its spelling and nesting", prefix,
                    name);
      result[name] = *typed_member;
    } else if (!member.value().is_null() && field->shape != dropped) {
      result[name] = conform(member.value(), typed_member, *field, prefix + name);
    }
  }
  for (const Field& field : fields) {
    if (field.shape != required_text) continue;
    const json::value* found = result.if_contains(field.name);
    if (found == nullptr || found->get_string().empty())
      throw Error(reason::input_invalid, "{}{} is missing", prefix, field.name);
  }
  return result;
}

bool is_qualified_name(std::string_view name) {
  const std::vector<std::string> labels = split(name, '.');
  return labels.size() >= 3 && std::ranges::all_of(labels, [](const std::string& label) {
           return !label.empty() && !label.starts_with('-') && !label.ends_with('-') &&
                  label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
         });
}

class InvalidValues {
 public:
  void require(bool holds, std::string invalid_value) {
    if (!holds) found_.push_back(std::move(invalid_value));
  }
  void require_choice(std::string_view name, const std::string& value,
                      const std::vector<std::string>& choices) {
    require(std::ranges::find(choices, value) != choices.end(),
            fmt::format("{} is \"{}\"; use one of {}", name, value, join(choices)));
  }
  void allow_choice(const json::value& parent, const std::string& name,
                    const std::vector<std::string>& choices) {
    if (find_at(parent, '/' + name) != nullptr) require_choice(name, string_at(parent, '/' + name), choices);
  }
  std::vector<std::string> found() && { return std::move(found_); }

 private:
  std::vector<std::string> found_;
};

void check_client(const json::value& webhook, InvalidValues& invalid_values) {
  const std::string url = string_at(webhook, "/clientConfig/url");
  const std::string path = string_at(webhook, "/clientConfig/service/path");
  const std::int64_t port = integer_at(webhook, "/clientConfig/service/port").value_or(443);
  invalid_values.require(url.empty() != (find_at(webhook, "/clientConfig/service") == nullptr),
                         "clientConfig needs exactly one of service and url");
  invalid_values.require(url.empty() || url.starts_with("https://"), "url must begin with https://");
  invalid_values.require(path.empty() || path.starts_with('/'), "path must begin with /");
  invalid_values.require(port >= 1 && port <= 65535, "the Service's port must be from 1 to 65535");
}

void check_rule(const json::value& rule, InvalidValues& invalid_values) {
  for (const std::string name : {"apiGroups", "apiVersions", "operations", "resources"}) {
    invalid_values.require(!array_at(rule, '/' + name).empty(), "a rule has no " + name);
  }
  for (const std::string& operation : strings_at(rule, "/operations")) {
    invalid_values.require_choice("an operation (verbs)", operation,
                                  {"CREATE", "UPDATE", "DELETE", "CONNECT", "*"});
  }
  invalid_values.allow_choice(rule, "scope", {"Cluster", "Namespaced", "*"});
}

}  // namespace

json::value conform_configuration(const json::value& configuration, const json::value* typed) {
  if (find_at(configuration, "/metadata") == nullptr)
    throw Error(reason::input_invalid, "metadata.name is missing");
  return conform_object(configuration, typed, configuration_fields, "");
}

json::value conform_webhook(const json::value& webhook) {
  return conform_object(webhook, nullptr, webhook_fields, "");
}

std::vector<std::string> invalid_values_of(const json::value& webhook) {
  InvalidValues invalid_values;
  const std::int64_t timeout = integer_at(webhook, "/timeoutSeconds").value_or(1);
  invalid_values.require(is_qualified_name(string_at(webhook, "/name")),
                         "name must be a lower-case domain of three or more parts, such as pods.example.com");
  invalid_values.require(timeout >= 1 && timeout <= 30, "timeoutSeconds must be from 1 to 30");
  invalid_values.require(!array_at(webhook, "/admissionReviewVersions").empty(),
                         "admissionReviewVersions is missing; use v1");
  invalid_values.require_choice("sideEffects", string_at(webhook, "/sideEffects"), {"None", "NoneOnDryRun"});
  invalid_values.allow_choice(webhook, "failurePolicy", {"Fail", "Ignore"});
  invalid_values.allow_choice(webhook, "matchPolicy", {"Exact", "Equivalent"});
  invalid_values.allow_choice(webhook, "reinvocationPolicy", {"Never", "IfNeeded"});
  check_client(webhook, invalid_values);
  for (const json::value& rule : array_at(webhook, "/rules")) check_rule(rule, invalid_values);
  return std::move(invalid_values).found();
}

}  // namespace webhook_init::manifests
