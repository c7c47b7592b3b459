#include "convert/job_values.hpp"

#include "base/error.hpp"
#include "base/yaml.hpp"
#include "manifests/chart_files.hpp"

namespace webhook_init::convert {
namespace {

json::object pick(const json::value& values, std::initializer_list<std::string_view> keys) {
  json::object picked;
  for (const std::string_view key : keys) picked[key] = values.at(key);
  return picked;
}

/// The keys of these are the chart's own. Those of other maps are Kubernetes' or the user's.
bool has_fixed_keys(std::string_view path) {
  return path.empty() || path == "image." || path == "cronJob." || path == "jobs." || path == "policies." ||
         path == "resources." || path == "prometheusRule.";
}

void check_value(const json::object& defaults, const json::key_value_pair& given, const std::string& path) {
  const json::value* usual = defaults.if_contains(given.key());
  const std::string name = path + std::string(given.key());
  if (usual == nullptr) {
    std::vector<std::string> keys;
    for (const auto& member : defaults) keys.push_back(path + std::string(member.key()));
    throw Error(reason::input_invalid, "convert has no value {}; it takes {}", name, join(keys));
  }
  // These two are empty by default.
  const json::kind kind = name == "jobs.ttlSecondsAfterFinished" && given.value() != "" ? json::kind::int64
                          : name == "policies.enabled" && given.value() != ""           ? json::kind::bool_
                                                                                        : usual->kind();
  if (given.value().kind() != kind && !given.value().is_null()) {
    throw Error(reason::input_invalid, "{} has the wrong type: {} where {} is expected", name,
                std::string_view(to_string(given.value().kind())), std::string_view(to_string(kind)));
  }
}

bool holds_only_text(std::string_view path) {
  return path == "labels." || path == "jobs.annotations." || path == "jobs.podLabels." ||
         path == "jobs.podAnnotations." || path == "jobs.nodeSelector." || path == "prometheusRule.labels.";
}

void merge_into(json::object& values, const json::object& given, const json::value& defaults,
                const std::string& path) {
  for (const json::key_value_pair& member : given) {
    const json::value* usual = nullptr;
    if (has_fixed_keys(path)) {
      check_value(defaults.as_object(), member, path);
      usual = &defaults.at(member.key());
    }
    if (holds_only_text(path) && !member.value().is_string() && !member.value().is_null())
      throw Error(reason::input_invalid, "{}{} must be text; put it in quotes", path,
                  std::string_view(member.key()));
    if (member.value().is_object()) {
      merge_into(object_in(values, member.key()), member.value().get_object(),
                 usual == nullptr ? defaults : *usual,
                 fmt::format("{}{}.", path, std::string_view(member.key())));
    } else if (!member.value().is_null()) {
      values[member.key()] = member.value();
    } else if (usual == nullptr || path == "resources.") {
      values.stable_erase(member.key());
    }
  }
}

}  // namespace

json::value default_values() {
  const json::value chart = parse_yaml(manifests::chart_files::values, "values.yaml", Scalars::typed).front();
  json::object values = pick(chart, {"imagePullSecrets", "jobs", "resources", "securityContext", "labels",
                                     "prometheusRule", "settle", "timeout", "logLevel", "logFormat"});
  values["image"] = pick(chart.at("image"), {"pullPolicy"});
  values["cronJob"] =
      pick(chart.at("cronJob"), {"schedule", "timeZone", "repair", "repairSchedule", "onCall"});
  values["policies"] =
      pick(chart.at("policies"), {"enabled", "apiVersion", "keep", "keepFromSecret", "guardJobs"});
  return values;
}

void merge_values(json::value& values, const json::value& given) {
  merge_into(values.as_object(), object_at(given, ""), default_values(), "");
}

}  // namespace webhook_init::convert
