#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "base/error.hpp"

/// One line for each event, on standard error.
namespace webhook_init::log {

enum class Level { debug, info, warning, error, silent };
enum class Format { text, json };

struct Options {
  Level level = Level::info;
  Format format = Format::text;
  /// Put before every message.
  std::string prefix;
};

void configure(Options options);

/// The whole line, with its newline.
std::string render(Level level, std::string_view message, Reason reason = {}, std::string_view remedy = {});

void write(Level level, Reason reason, fmt::string_view format, fmt::format_args args);

template <typename... Args>
void debug(fmt::format_string<Args...> format, const Args&... args) {
  write(Level::debug, {}, format, fmt::make_format_args(args...));
}

template <typename... Args>
void info(fmt::format_string<Args...> format, const Args&... args) {
  write(Level::info, {}, format, fmt::make_format_args(args...));
}

template <typename... Args>
void info(Reason reason, fmt::format_string<Args...> format, const Args&... args) {
  write(Level::info, reason, format, fmt::make_format_args(args...));
}

template <typename... Args>
void warning(Reason reason, fmt::format_string<Args...> format, const Args&... args) {
  write(Level::warning, reason, format, fmt::make_format_args(args...));
}

inline void warning(const Finding& finding) { warning(finding.reason, "{}", finding.message); }

void error(const Error& error);

}  // namespace webhook_init::log
