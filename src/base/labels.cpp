#include "base/labels.hpp"

#include <algorithm>

namespace webhook_init {

Labels labels_from_name(const std::string& ns) { return {{{std::string(namespace_name_label), ns}}, false}; }

std::optional<bool> selects(const json::value& selector, const Labels& labels) {
  bool fails = false;
  bool unknown = false;
  const auto check = [&](const std::string& key, std::string_view relation,
                         const std::vector<std::string>& values) {
    const auto label = labels.known.find(key);
    const bool exists = label != labels.known.end();
    const bool listed = exists && std::ranges::count(values, label->second) > 0;
    if (!exists && !labels.complete) {
      unknown = true;
    } else if (relation.ends_with("In") ? listed != (relation == "In") : exists != (relation == "Exists")) {
      fails = true;
    }
  };
  for (const auto& [key, value] : string_map_at(selector, "/matchLabels")) check(key, "In", {value});
  for (const json::value& term : array_at(selector, "/matchExpressions"))
    check(string_at(term, "/key"), string_at(term, "/operator"), strings_at(term, "/values"));
  return !fails && unknown ? std::nullopt : std::optional(!fails);
}

}  // namespace webhook_init
