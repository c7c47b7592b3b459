#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "base/reason.hpp"

namespace webhook_init {

/// Every refusal and every failure, thrown or kept as a value. It names the object, the cause and the remedy,
/// and never a key or token.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(Reason reason, fmt::format_string<Args...> cause, Args&&... args)
      : Error({reason, fmt::format(cause, std::forward<Args>(args)...)}, std::string()) {}

  /// The message then ends with this advice.
  template <typename... Args>
  [[nodiscard]] Error with_remedy(fmt::format_string<Args...> remedy, Args&&... args) const {
    std::string text = fmt::format(remedy, std::forward<Args>(args)...);
    return {{reason_, fmt::format("{}. {}", what(), text)}, text};
  }

  /// With `subject` before the message.
  [[nodiscard]] Error about(std::string_view subject) const {
    return {{reason_, fmt::format("{}: {}", subject, what())}, remedy_};
  }

  Reason reason() const { return reason_; }
  /// Its own, or else the one for its reason.
  std::string_view remedy() const { return remedy_.empty() ? reason_.remedy : remedy_; }
  Finding finding() const { return {reason_, what()}; }

 private:
  Error(const Finding& finding, std::string remedy)
      : std::runtime_error(finding.message), reason_(finding.reason), remedy_(std::move(remedy)) {}

  Reason reason_;
  std::string remedy_;
};

/// For the few errors that a caller catches apart from the rest.
template <const Reason& fixed>
class ErrorOf : public Error {
 public:
  template <typename... Args>
  explicit ErrorOf(fmt::format_string<Args...> cause, Args&&... args)
      : Error(fixed, cause, std::forward<Args>(args)...) {}
};

/// The command line is wrong, and nothing has been touched.
using UsageError = ErrorOf<reason::usage_invalid>;

/// Runs `action`, and puts `subject` before the message of any Error.
template <typename Action>
auto with_context(std::string_view subject, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error.about(subject);
  }
}

}  // namespace webhook_init
