#pragma once

#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace webhook_init {

/// The deadline has come, or that of a ScopedTimeout.
using TimedOut = ErrorOf<reason::timed_out>;

/// The one time limit of a run.
class Deadline {
 public:
  Deadline(Clock& clock, Duration length);

  Clock& clock() const { return clock_; }
  Duration remaining() const;

 private:
  friend class ScopedTimeout;
  friend class Wait;

  Clock& clock_;
  Duration end_;
  /// Completes "timed out after ...".
  std::string limit_;
  /// What each enclosing Wait awaits, so that a timeout names them all.
  std::vector<std::string> awaited_;
};

/// While it lives, the deadline is at most `length` away.
class ScopedTimeout {
 public:
  ScopedTimeout(Deadline& deadline, Duration length);
  ScopedTimeout(const ScopedTimeout&) = delete;
  ScopedTimeout& operator=(const ScopedTimeout&) = delete;
  ~ScopedTimeout();

 private:
  Deadline& deadline_;
  Duration end_;
  std::string limit_;
};

/// The pauses of one retry loop: they grow, are jittered, and log a line every few seconds.
class Wait {
 public:
  explicit Wait(Deadline& deadline);
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait();

  /// Sleeps before the next attempt, or throws at the deadline. `awaited` completes "waiting for ...".
  void pause(std::string awaited, Duration at_least = {});
  /// The time since the first pause.
  Duration length() const;

 private:
  [[noreturn]] void time_out() const;

  Deadline& deadline_;
  std::size_t depth_;
  Duration step_{};
  Duration started_{};
  Duration next_report_{};
};

}  // namespace webhook_init
