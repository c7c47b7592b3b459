#include "convert/cron_schedule.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace webhook_init::convert {

CronSchedule::CronSchedule(const std::string& text) : fields_(split(text, ' ')) {
  std::erase(fields_, "");
  if (fields_.size() != 5 && !text.starts_with('@'))
    throw UsageError("the schedule needs five fields, in quotes, as in '17 3 * * *'");
}

bool CronSchedule::runs_every_day() const {
  if (is_macro()) return fields_[0] == "@daily" || fields_[0] == "@midnight" || fields_[0] == "@hourly";
  return std::all_of(fields_.begin() + 2, fields_.end(),
                     [](const auto& field) { return field == "*" || field == "?"; });
}

bool CronSchedule::runs_at_most_daily() const {
  if (is_macro()) return fields_[0] != "@hourly" && fields_[0] != "@every";
  return fields_[1].find_first_not_of("0123456789") == std::string::npos;
}

}  // namespace webhook_init::convert
