#pragma once

#include <string>
#include <vector>

namespace webhook_init::convert {

/// A CronJob's `schedule`, as far as our Jobs depend on it. The API server checks the rest.
class CronSchedule {
 public:
  /// Throws a UsageError unless `text` has five fields, or is a macro such as @daily.
  explicit CronSchedule(const std::string& text);
  static void check(const std::string& text) { static_cast<void>(CronSchedule(text)); }

  bool runs_every_day() const;
  bool runs_at_most_daily() const;

 private:
  bool is_macro() const { return fields_.front().starts_with('@'); }

  std::vector<std::string> fields_;
};

}  // namespace webhook_init::convert
