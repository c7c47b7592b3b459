#pragma once

#include <functional>

#include "convert/cron_schedule.hpp"
#include "rotation/spec.hpp"

namespace webhook_init::convert {

using Words = std::vector<std::string>;

/// The Spec that `refresh` would make of these flags. It throws a UsageError for those that it refuses.
using ParseFlags = std::function<rotation::Spec(const Words& flags)>;

/// What the user says about the objects that we add.
struct JobOptions {
  std::string image;
  /// As `default_values` has them.
  json::value values;
  ParseFlags parse_flags;
  /// Whether a Job other than a revocation may restart a workload.
  bool restarts = true;
  /// The minor version of the cluster's Kubernetes.
  std::optional<int> kubernetes;
  /// What it serves, as GROUP/VERSION/KIND.
  Words api_versions;
  /// The objects will stay as they are while the project is upgraded.
  bool is_component = false;

  const json::value& value(std::string_view pointer) const { return values.at_pointer(pointer); }
  bool is_on(std::string_view pointer) const { return value(pointer) == true; }

  /// The API version of the keep policies, or an empty one if there are none.
  std::string keep_version() const;
  bool has_guard() const;
  CronSchedule schedule() const { return CronSchedule(string_at(values, "/cronJob/schedule")); }
  bool has_match_conditions() const { return kubernetes.value_or(28) >= 28; }
};

}  // namespace webhook_init::convert
