#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/yaml.hpp"

namespace webhook_init {
namespace {

/// Controls, what YAML 1.1 takes for line breaks, and what it forbids in a file.
bool needs_escape(unsigned long code) {
  return code < ' ' || (code >= 0x7F && code <= 0xA0) || code == 0x2028 || code == 0x2029 || code == 0xFEFF ||
         code == 0xFFFE || code == 0xFFFF;
}

/// yaml-cpp's emitter leaves `no` and `1.10` bare, turns U+FFFF into U+FFFD, and cannot put a list level with
/// its key as kubectl does.
std::string string_text(std::string_view text) {
  if (can_stand_bare(text)) return std::string(text);
  if (text.starts_with(verbatim_mark)) return std::string(text.substr(1));
  std::string quoted = "\"";
  for (std::string_view rest = text; !rest.empty();) {
    const char* start = rest.data();
    const auto code = take_character(rest);
    if (!code)
      throw Error(reason::input_invalid, "cannot write \"{}\" as YAML: it is not UTF-8", printable(text));
    if (*code == '\n') {
      quoted += "\\n";
    } else if (needs_escape(*code)) {
      quoted += fmt::format("\\u{:04x}", *code);
    } else {
      if (*code == '"' || *code == '\\') quoted += '\\';
      quoted.append(start, rest.data());
    }
  }
  return quoted + '"';
}

bool is_block(const json::value& value) {
  return (value.is_object() && !value.get_object().empty()) ||
         (value.is_array() && !value.get_array().empty());
}

std::string inline_text(const json::value& value) {
  if (value.is_string()) return string_text(value.get_string());
  if (!value.is_double()) return json::serialize(value);
  // YAML 1.1 wants a point in every float.
  std::string number = fmt::format("{}", value.get_double());
  if (number.find('.') == std::string::npos) number.insert(std::min(number.find('e'), number.size()), ".0");
  return number;
}

void write_value(std::string& out, const json::value& value, std::size_t indent);

void write_member(std::string& out, const json::key_value_pair& member, std::size_t indent) {
  constexpr std::size_t longest_implicit_key = 1000;
  const std::string key = string_text(member.key());
  out += key.size() > longest_implicit_key ? "? " + key + '\n' + std::string(indent, ' ') : key;
  const std::size_t inner = member.value().is_object() ? indent + 2 : indent;
  out += is_block(member.value()) ? ":\n" + std::string(inner, ' ') : ": ";
  write_value(out, member.value(), inner);
}

/// The first line is already indented.
void write_value(std::string& out, const json::value& value, std::size_t indent) {
  const auto start_line = [&] { out.append(out.ends_with('\n') ? indent : 0, ' '); };
  if (!is_block(value)) {
    out += inline_text(value) + '\n';
  } else if (value.is_array()) {
    for (const json::value& item : value.get_array()) {
      start_line();
      write_value(out += "- ", item, indent + 2);
    }
  } else {
    for (const json::key_value_pair& member : value.get_object()) {
      start_line();
      write_member(out, member, indent);
    }
  }
}

}  // namespace

// Errs towards quoting: numbers, dates and indicators all begin with something other than a letter or slash.
bool can_stand_bare(std::string_view text) {
  using namespace std::string_view_literals;
  static constexpr std::array words{"y"sv,   "n"sv,    "yes"sv,   "no"sv,  "on"sv,
                                    "off"sv, "true"sv, "false"sv, "null"sv};
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) || "-_./:"sv.find(char(c)) != std::string_view::npos;
  };
  return !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) || text[0] == '/') &&
         !text.ends_with(':') && std::ranges::all_of(text, is_safe) &&
         std::ranges::find(words, lower(text)) == words.end();
}

std::string to_yaml(const std::vector<json::value>& documents) {
  std::string out;
  for (const json::value& document : documents) write_value(out += "---\n", document, 0);
  return out;
}

}  // namespace webhook_init
