#include "base/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"

namespace webhook_init {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr Duration waiting_log_interval = 4s;

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    throw Error(reason::cluster_access_invalid, "cannot make a pipe: {}", last_system_error());
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Killed and reaped when destroyed, unless it has ended.
class Child {
 public:
  Child(const ProcessSpec& command, int input, int output) {
    std::vector<std::string> words{command.program};
    words.insert(words.end(), command.arguments.begin(), command.arguments.end());
    std::vector<std::string> variables;
    for (const auto& [name, value] : command.environment)
      variables.push_back(fmt::format("{}={}", name, value));
    const std::vector<char*> argv = pointers_to(words);
    const std::vector<char*> envp = pointers_to(variables);

    Pipe exec_failure = make_pipe();
    const pid_t parent = getpid();
    id_ = fork();
    if (id_ < 0)
      throw Error(reason::cluster_access_invalid, "cannot start {}: {}", command.program,
                  last_system_error());
    if (id_ == 0) {
      if (prepare(parent, input, output)) execve(argv[0], argv.data(), envp.data());
      const int code = errno;
      _exit(write(exec_failure.writer.get(), &code, sizeof code) < 0 ? 126 : 127);
    }
    exec_failure.writer = Descriptor();
    if (int code = 0; read(exec_failure.reader.get(), &code, sizeof code) > 0) {
      waitpid(id_, nullptr, 0);
      throw Error(reason::cluster_access_invalid, "cannot start {}: {}", command.program,
                  std::generic_category().message(code));
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    if (ended_) return;
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }

  bool has_ended() {
    ended_ = ended_ || waitpid(id_, &status_, WNOHANG) != 0;
    return ended_;
  }
  int status() const { return status_; }

 private:
  /// Runs between fork and exec, where nothing may allocate.
  static bool prepare(pid_t parent, int input, int output) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    std::signal(SIGPIPE, SIG_DFL);
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && dup2(input, STDIN_FILENO) >= 0 &&
           dup2(output, STDOUT_FILENO) >= 0;
  }

  pid_t id_;
  bool ended_ = false;
  int status_ = 0;
};

/// Waits up to `limit` for more of `text`, and closes `source` at its end.
void read_more(Descriptor& source, std::string& text, Duration limit) {
  pollfd readable{source.get(), POLLIN, 0};
  if (poll(&readable, 1, static_cast<int>(limit.count())) <= 0) return;
  std::array<char, 16384> block{};
  const ssize_t length = read(source.get(), block.data(), block.size());
  if (length > 0) {
    text.append(block.data(), length);
  } else {
    source = Descriptor();
  }
}

bool is_program(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name, std::string_view search_path) {
  if (name.find('/') != std::string::npos) {
    return ::access(name.c_str(), F_OK) == 0 ? std::optional(name) : std::nullopt;
  }
  for (const std::filesystem::path directory : split(search_path, ':')) {
    if (directory.is_absolute() && is_program(directory / name)) return directory / name;
  }
  return std::nullopt;
}

std::string output_of(const ProcessSpec& command, Duration time_limit) {
  const Steady::time_point end = Steady::now() + time_limit;
  const Descriptor empty_input = make_pipe().reader;
  Pipe output = make_pipe();
  Child child(command, command.shares_input ? STDIN_FILENO : empty_input.get(), output.writer.get());
  output.writer = Descriptor();

  std::string text;
  Steady::time_point next_report = Steady::now() + waiting_log_interval;
  while (output.reader || !child.has_ended()) {
    const Steady::time_point now = Steady::now();
    if (now >= end)
      throw Error(reason::timed_out, "timed out (--timeout) waiting for {} to finish", command.program);
    if (now >= next_report) {
      // Someone may be typing at its prompt.
      if (!command.shares_input) log::info("waiting for {} to finish", command.program);
      next_report = now + waiting_log_interval;
    }
    if (output.reader) {
      read_more(output.reader, text, std::chrono::ceil<Duration>(std::min(end, next_report) - now));
    } else {
      std::this_thread::sleep_for(1ms);
    }
    if (text.size() > limits::input_file_bytes) {
      throw Error(reason::limit_exceeded, "{} printed more than the limit of {} MiB", command.program,
                  limits::input_file_bytes / limits::mebibyte);
    }
  }
  const int status = child.status();
  if (WIFSIGNALED(status))
    throw Error(reason::cluster_access_invalid, "{} was killed by signal {}", command.program,
                WTERMSIG(status));
  if (WEXITSTATUS(status) != 0)
    throw Error(reason::cluster_access_invalid, "{} failed with exit code {}", command.program,
                WEXITSTATUS(status));
  return text;
}

}  // namespace webhook_init
