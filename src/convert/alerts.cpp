#include "convert/alerts.hpp"

#include "base/yaml.hpp"
#include "manifests/chart_files.hpp"

namespace webhook_init::convert {
namespace {

json::value alerts_with(const StringMap& values) {
  const std::string text = with_placeholders(std::string(manifests::chart_files::alerts), values);
  return parse_yaml(text, "alerts.yaml", Scalars::text).front();
}

std::string near_days(std::int64_t last) {
  const std::string day = string_at(alerts_with({}), "/day");
  Words days;
  for (std::int64_t offset = -60; offset <= last; ++offset)
    days.push_back(with_placeholders(day, {{"DAY", std::to_string(offset)}}));
  return join(days, " or ");
}

json::value as_rule(const json::value& source, const std::string& runbook) {
  if (find_at(source, "/alert") == nullptr) return source;
  return {{"alert", source.at("alert")},
          {"expr", source.at("expr")},
          {"for", source.at("for")},
          {"labels", json::object{{"severity", "warning"}}},
          {"annotations", json::object{{"summary", source.at("summary")},
                                       {"runbook_url", runbook + '#' + string_at(source, "/section")}}}};
}

}  // namespace

json::object prometheus_rule(const Replacement& replacement, bool has_repair, const Shapes& shapes,
                             const JobOptions& options) {
  const json::value& values = options.value("/prometheusRule");
  const json::value alerts = alerts_with({{"NAMESPACE", replacement.secret.ns},
                                          {"NAME", replacement.name},
                                          {"SECRET", replacement.secret.name},
                                          {"DAYS", near_days(values.at("expiryDays").as_int64())}});
  json::array rules;
  for (const std::string_view part : {"cronJob", "repair", "expiry"}) {
    if (part == "repair" && !has_repair) continue;
    for (const json::value& source : alerts.at(part).as_array())
      rules.push_back(as_rule(source, string_at(values, "/runbookUrl")));
  }
  const json::object group{{"name", replacement.name + '.' + replacement.secret.ns},
                           {"rules", std::move(rules)}};
  json::object rule = shapes.object("monitoring.coreos.com/v1", "PrometheusRule", replacement.name,
                                    {{"spec", json::object{{"groups", json::array(1, group)}}}});
  for (const auto& [key, value] : object_at(values, "/labels"))
    rule["metadata"].at("labels").as_object()[key] = value;
  return rule;
}

}  // namespace webhook_init::convert
