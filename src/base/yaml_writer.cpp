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

/// libyaml's emitter would leave `no` and `1.10` bare unless told, and cannot copy a schema's lines.
std::string string_text(std::string_view text) {
  if (can_stand_bare(text)) return std::string(text);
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

class Writer {
 public:
  Writer(std::span<const std::string_view> schemas, const Write& write) : schemas_(schemas), write_(write) {}

  void document(const json::value& root) {
    value(root, 0);
    write_(out_);
  }

 private:
  void start_line(std::size_t indent) { out_.append(out_.empty() || out_.ends_with('\n') ? indent : 0, ' '); }

  /// The first line is already indented.
  void value(const json::value& node, std::size_t indent) {
    if (!is_block(node)) {
      out_ += inline_text(node) + '\n';
    } else if (node.is_array()) {
      for (const json::value& item : node.get_array()) {
        start_line(indent);
        out_ += "- ";
        value(item, indent + 2);
      }
    } else {
      for (const json::key_value_pair& each : node.get_object()) {
        start_line(indent);
        member(each.key(), each.value(), indent);
      }
    }
  }

  void member(std::string_view name, const json::value& node, std::size_t indent) {
    constexpr std::size_t longest_implicit_key = 1000;
    const std::string key = string_text(name);
    out_ += key.size() > longest_implicit_key ? "? " + key + '\n' + std::string(indent, ' ') : key;
    if (!schemas_.empty() && node.is_string() && node.get_string().starts_with(schema_mark)) {
      const std::string_view lines = schemas_[std::stoul(node.get_string().c_str() + 1)];
      write_(out_ += ":\n");
      write_(lines);
      out_ = lines.ends_with('\n') ? "" : "\n";
      return;
    }
    const std::size_t inner = node.is_object() ? indent + 2 : indent;
    out_ += is_block(node) ? ":\n" + std::string(inner, ' ') : ": ";
    value(node, inner);
  }

  std::span<const std::string_view> schemas_;
  const Write& write_;
  std::string out_;
};

}  // namespace

void write_yaml(const json::value& document, std::span<const std::string_view> schemas, const Write& write) {
  Writer(schemas, write).document(document);
}

std::string to_yaml(const std::vector<json::value>& documents) {
  std::string out;
  for (const json::value& document : documents) {
    out += "---\n";
    write_yaml(document, {}, [&](std::string_view piece) { out += piece; });
  }
  return out;
}

}  // namespace webhook_init
