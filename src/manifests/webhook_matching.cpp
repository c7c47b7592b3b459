#include "manifests/webhook_matching.hpp"

#include <algorithm>

namespace webhook_init::manifests {
namespace {

bool lists(const json::value& rule, std::string_view pointer, std::string_view wanted) {
  return std::ranges::any_of(strings_at(rule, pointer), [&](const std::string& item) {
    return item == wanted || item == "*" || item == "*/*" || item == std::string(wanted) + "/*";
  });
}

}  // namespace

bool fails_closed_on(const json::value& webhook, const kube::Resource& resource, std::string_view operation,
                     std::string_view scope) {
  return string_at(webhook, "/failurePolicy") != "Ignore" &&
         std::ranges::any_of(array_at(webhook, "/rules"), [&](const json::value& rule) {
           const std::string rule_scope = string_at(rule, "/scope");
           return lists(rule, "/apiGroups", resource.group) &&
                  lists(rule, "/apiVersions", resource.version) &&
                  lists(rule, "/resources", resource.plural) && lists(rule, "/operations", operation) &&
                  (rule_scope.empty() || rule_scope == "*" || rule_scope == scope);
         });
}

}  // namespace webhook_init::manifests
