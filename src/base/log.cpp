#include "base/log.hpp"

#include <array>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cstdio>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace webhook_init::log {
namespace {

Options& current() {
  static Options options;
  return options;
}

}  // namespace

void configure(Options options) { current() = std::move(options); }

std::string render(Level level, std::string_view message, Reason reason, std::string_view remedy) {
  static constexpr std::array names{"debug", "info", "warning", "error"};
  const char* name = names.at(static_cast<std::size_t>(level));
  const std::string time = format_time(SystemClock().now());
  const std::string text = current().prefix + printable(message);
  if (current().format == Format::text) {
    return fmt::format("{} {:<7} {}{}\n", time, name, text,
                       reason.code.empty() ? "" : fmt::format(" [{}]", reason.code));
  }
  boost::json::object line{{"level", name}, {"msg", text}, {"source", "webhook-init"}, {"time", time}};
  if (!reason.code.empty()) line["reason"] = reason.code;
  if (!remedy.empty()) line["remedy"] = printable(remedy);
  return boost::json::serialize(line) + '\n';
}

void write(Level level, Reason reason, fmt::string_view format, fmt::format_args args) {
  if (level >= current().level) std::fputs(render(level, fmt::vformat(format, args), reason).c_str(), stderr);
}

void error(const Error& error) {
  if (Level::error >= current().level)
    std::fputs(render(Level::error, error.what(), error.reason(), error.remedy()).c_str(), stderr);
}

}  // namespace webhook_init::log
