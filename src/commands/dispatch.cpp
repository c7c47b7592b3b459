#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/file.hpp"
#include "commands/command_table.hpp"
#include "commands/dispatch.hpp"
#include "commands/flags/certgen_flags.hpp"
#include "commands/flags/process_flags.hpp"
#include "commands/flags/values.hpp"
#include "commands/signals.hpp"

namespace webhook_init::commands {
namespace {

Exit print(const Result& result) {
  write_standard_output(result.output);
  flush_standard_output();
  return result.exit;
}

std::string overview() {
  std::string commands;
  std::string examples;
  for (const Command& command : all_commands()) {
    commands += fmt::format("  {:<10} {}\n", command.usage.name, command.usage.summary);
    examples += fmt::format("  {}\n", command.usage.example);
  }
  return fmt::format(
      "Gives a Kubernetes webhook its certificate, makes the API server trust it, and exits.\n"
      "Usage: webhook-init COMMAND [OPTIONS]\n\nCommands (each takes --help):\n{}\n"
      "Examples:\n  webhook-init run --cert-dir certs\n{}\n"
      "Exit codes: 0 done, 1 failed, 2 wrong usage, 3 `status` found something that needs attention.\n",
      commands, examples);
}

/// Whether some command takes this flag with no value.
bool is_boolean_flag(const std::string& name) {
  for (const Command& command : all_commands()) {
    for (const FlagGroup& group : command.flags()) {
      const auto flag = std::ranges::find(group.flags, name, &Flag::name);
      if (flag != group.flags.end() && flag->is_boolean()) return true;
    }
  }
  return name == "--help";
}

/// Takes out the first word that is neither a flag nor the value of the flag before it.
std::string take_command(Words& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (word->starts_with('-')) continue;
    const bool is_value = word != words.begin() && word[-1].starts_with("--") &&
                          word[-1].find('=') == std::string::npos && !is_boolean_flag(word[-1]);
    if (is_value) continue;
    std::string command = std::move(*word);
    words.erase(word);
    return command;
  }
  return {};
}

const Command& take_subject(const Command& command, Words& words) {
  const std::string name = take_command(words);
  const Command& subject = command_named(name.empty() ? "run" : name);
  if (subject.spec != nullptr) return subject;
  Words choices;
  for (const Command& other : all_commands()) {
    if (other.spec != nullptr) choices.emplace_back(other.usage.name);
  }
  throw UsageError("{} is followed by one of {}, not by {}", command.usage.name, join(choices), name);
}

Result without_command(const Words& words, const Machine& machine) {
  if (std::ranges::count(words, "--version") > 0) return execute(command_named("version"), {}, machine);
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) return {overview()};
  require(words.empty(),
          "the command is missing; put it before the flags, as in `webhook-init run --dry-run`");
  std::fputs(overview().c_str(), stderr);
  return {.exit = Exit::wrong_usage};
}

/// The kubelet mounts this file, and `kubectl describe pod` shows what a failed container left in it.
void fail(const Error& error) {
  log::error(error);
  const Descriptor file(open("/dev/termination-log", O_WRONLY | O_TRUNC | O_CLOEXEC));
  const std::string text = fmt::format("{} [{}]", printable(error.what()), error.reason().code);
  if (file && write(file.get(), text.data(), text.size()) < 0)
    log::debug("no termination message: {}", last_system_error());
}

Exit exit_code(Words words, const Machine& machine) {
  std::string name = take_command(words);
  if (name == "help") {
    name = take_command(words);
    words.emplace_back("--help");
  }
  const Command* command = nullptr;
  try {
    if (name.empty()) return print(without_command(words, machine));
    command = &command_named(name);
    return print(execute(*command, std::move(words), machine));
  } catch (const UsageError& error) {
    fail(UsageError("{} (see `webhook-init {}--help`)", error.what(), command == nullptr ? "" : name + ' '));
    if (command == nullptr || !command->like_certgen) return Exit::wrong_usage;
  } catch (const Error& error) {
    fail(error);
  } catch (const std::bad_alloc&) {
    fail(Error(reason::limit_exceeded, "out of memory").with_remedy("Raise the container's memory limit"));
  } catch (const std::exception& error) {
    fail(Error(reason::internal_error, "{}", error.what()));
  }
  return Exit::failed;
}

}  // namespace

Result execute(const Command& command, Words words, const Machine& machine) {
  FlagGroups groups = command.flags();
  const Command* subject = command.takes_command ? &take_subject(command, words) : nullptr;
  if (subject != nullptr) std::ranges::move(subject->flags(), std::back_inserter(groups));

  if (command.like_certgen) log::configure({.format = log::Format::json});
  const auto [flags, help] =
      (command.like_certgen ? parse_as_pflag : parse_with_cli11)(command.usage, groups, words);
  if (help) return {*help};
  log::configure(command.like_certgen ? certgen_log_options(flags) : log_options(flags));

  const Duration timeout = duration("--timeout", flags.value("--timeout"));
  require(timeout > Duration::zero(), "--timeout must be more than zero");
  exit_on_signals(timeout);
  Deadline deadline(machine.clock, timeout);
  return command.execute({flags, machine, deadline, subject});
}

int dispatch(Words words, const Machine& machine) {
  return static_cast<int>(exit_code(std::move(words), machine));
}

}  // namespace webhook_init::commands
