#include "convert/cron_schedule.hpp"

#include "support/helpers.hpp"

namespace webhook_init::convert {
namespace {

using namespace test;

TEST_CASE("a schedule says how often it runs") {
  struct Case {
    const char* text;
    bool every_day;
    bool at_most_daily;
  };
  for (const Case& each : {
           Case{"17 3 * * *", true, true},
           Case{" 17  3 ? * * ", true, true},
           Case{"0 */2 * * *", true, false},
           Case{"0 3,15 * * *", true, false},
           Case{"0 3 * * 1-5", false, true},
           Case{"0 3 1 * *", false, true},
           Case{"@daily", true, true},
           Case{"@hourly", true, false},
           Case{"@weekly", false, true},
       }) {
    CAPTURE(std::string(each.text));
    CHECK(CronSchedule(each.text).runs_every_day() == each.every_day);
    CHECK(CronSchedule(each.text).runs_at_most_daily() == each.at_most_daily);
  }
}

TEST_CASE("a schedule that the shell has split, or that is none, is refused") {
  for (const char* text : {"", " ", "17", "daily", "0 17 3 * * *"})
    CHECK(error_of([&] { CronSchedule{text}; }) == has("five fields"));
}

}  // namespace
}  // namespace webhook_init::convert
