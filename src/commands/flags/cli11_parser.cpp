#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "commands/flags/parsers.hpp"

namespace webhook_init::commands {
namespace {

CLI::Option* declare(CLI::App& parser, const Flag& flag, Flags& flags) {
  if (flag.is_boolean()) {
    const auto take = [&](std::int64_t count) { flags.add(flag.name, count > 0 ? "true" : "false"); };
    return parser.add_flag_function(flag.name, take, std::string(flag.help))->take_last();
  }
  const CLI::callback_t take_all = [&](const CLI::results_t& values) {
    for (const std::string& text : values) {
      // An empty value or a second flag is most likely a template's unset variable.
      if (text.empty() || text.starts_with("--"))
        throw UsageError("{} needs a value: {}", flag.name, flag.shape);
      flags.add(flag.name, text);
    }
    return true;
  };
  const std::string help =
      flag.fallback.empty() ? std::string(flag.help) : fmt::format("{} ({})", flag.help, flag.fallback);
  CLI::Option* option =
      parser.add_option(flag.name == "--namespace" ? "-n,--namespace" : flag.name, take_all, help);
  return option->option_text(std::string(flag.shape))->take_all()->allow_extra_args(option->get_positional());
}

/// False if the words ask for help.
bool parse(CLI::App& parser, const FlagGroups& groups, const Words& words, Flags& flags) {
  for (const FlagGroup& group : groups) {
    for (const Flag& flag : group.flags) declare(parser, flag, flags)->group(std::string(group.heading));
  }
  try {
    parser.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}", error.what());
  }
  return true;
}

}  // namespace

Parsed parse_with_cli11(const Usage& usage, const FlagGroups& groups, const Words& words) {
  for (const std::string& word : words) {
    // CLI11 would take the next word for the value.
    if (word.starts_with("--") && word.find('=') == word.size() - 1)
      throw UsageError("{} needs a value", word);
  }
  Parsed parsed{Flags(groups)};
  CLI::App parser(std::string(usage.summary), fmt::format("webhook-init {}", usage.name));
  parser.footer(fmt::format("Example:\n  {}", usage.example));
  constexpr std::size_t help_column = 38;
  parser.get_formatter()->column_width(help_column);
  if (!parse(parser, groups, words, parsed.flags)) parsed.help = parser.help();
  return parsed;
}

Flags parse_known_flags(const FlagGroups& groups, const Words& words) {
  Flags flags(groups);
  CLI::App parser;
  parser.allow_extras();
  parser.set_help_flag();
  parse(parser, groups, words, flags);
  return flags;
}

}  // namespace webhook_init::commands
