#include "kube/managed_fields.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "kube/request.hpp"

namespace webhook_init::kube {
namespace {

const json::array& claims(const json::value& object) { return array_at(object, "/metadata/managedFields"); }

bool owns(const json::value& claim, const FieldPath& field) {
  const json::value* fields = find_at(claim, "/fieldsV1");
  for (const std::string& key : field) {
    if (fields == nullptr || !fields->is_object()) return false;
    fields = fields->get_object().if_contains(key);
  }
  return fields != nullptr;
}

bool has_written_since(const json::value& object, const std::string& manager, const std::string& time) {
  return std::ranges::any_of(claims(object), [&](const json::value& claim) {
    return string_at(claim, "/manager") == manager && string_at(claim, "/time") > time;
  });
}

}  // namespace

std::string declaring_manager(const json::value& object, const FieldPath& field) {
  for (const json::value& claim : claims(object)) {
    std::string manager = string_at(claim, "/manager");
    const bool declares = string_at(claim, "/operation") == "Apply" || manager == "helm" ||
                          manager == "kubectl-client-side-apply" || manager.starts_with("argocd");
    if (declares && !manager.starts_with(field_manager) && manager.find("cainjector") == std::string::npos &&
        owns(claim, field)) {
      return manager;
    }
  }
  return {};
}

std::string previous_manager(const json::value& object, const FieldPath& field, std::string_view prefix) {
  for (const json::value& claim : claims(object)) {
    std::string manager = string_at(claim, "/manager");
    if (!manager.starts_with(prefix) || !owns(claim, field)) continue;
    manager.erase(0, prefix.size());
    if (!has_written_since(object, manager, string_at(claim, "/time"))) return manager;
  }
  return {};
}

std::string successor_manager(std::string_view prefix, const std::string& previous) {
  constexpr std::size_t longest = 64;
  return previous.empty() ? std::string(field_manager) : std::string(prefix) + previous.substr(0, longest);
}

std::string conflict_warning(std::string_view field, const std::string& manager) {
  return fmt::format(
      "its {0} was set by {1}, whose next upgrade or sync will conflict with ours or reset it. The template "
      "must omit the {0} field, even an empty one{2}",
      field, manager,
      field == "caBundle" && manager == "helm" ? ", unless it takes the live one from `webhook-init.caBundle`"
                                               : "");
}

std::string last_manager(const json::value& object, const FieldPath& field) {
  std::pair<std::string, std::string> latest;
  for (const json::value& claim : claims(object)) {
    if (owns(claim, field))
      latest = std::max(latest, {string_at(claim, "/time"), string_at(claim, "/manager")});
  }
  return latest.second;
}

std::optional<Time> written_at(const json::value& object, const FieldPath& field) {
  std::optional<Time> latest;
  for (const json::value& claim : claims(object)) {
    if (owns(claim, field)) latest = std::max(latest, time_at(claim, "/time"));
  }
  return latest;
}

std::optional<Time> time_at(const json::value& object, std::string_view pointer) {
  return parse_time(string_at(object, pointer), "%Y-%m-%dT%H:%M:%SZ");
}

}  // namespace webhook_init::kube
