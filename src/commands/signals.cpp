#include "commands/signals.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <string>

#include "base/log.hpp"

namespace webhook_init::commands {
namespace {

// A handler may not allocate, so its lines are made beforehand.
std::string stopped_line;
std::string stuck_line;

extern "C" void leave(int signal) {
  std::string& line = signal == SIGALRM ? stuck_line : stopped_line;
  // In either format, the time holds the line's first digit.
  std::ranges::copy(time_characters(SystemClock().now()), &line[line.find_first_of("0123456789")]);
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
  _exit(1);
}

}  // namespace

void exit_on_signals(Duration timeout) {
  stopped_line = log::render(log::Level::error, "stopped by a signal; the next run finishes what is left",
                             reason::interrupted, reason::interrupted.remedy);
  stuck_line = log::render(
      log::Level::error,
      "timed out (--timeout) in a call that does not return, such as a read of a pipe or of standard input",
      reason::timed_out, reason::timed_out.remedy);
  struct sigaction action{};
  action.sa_handler = leave;
  for (const int signal : {SIGTERM, SIGINT, SIGALRM}) sigaction(signal, &action, nullptr);
  constexpr std::chrono::seconds grace(2);
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(timeout + grace).count();
  alarm(static_cast<unsigned>(std::min<std::int64_t>(seconds, std::numeric_limits<int>::max())));
}

}  // namespace webhook_init::commands
