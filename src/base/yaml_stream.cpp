#include "base/yaml_stream.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/json.hpp"

namespace webhook_init {
namespace {

bool is_marker(std::string_view line) {
  return line.starts_with("---") &&
         (line.size() == 3 || line[3] == '#' || std::isspace(static_cast<unsigned char>(line[3])));
}

/// A carriage return alone also ends a line of YAML, and so a comment.
bool has_no_content(std::string_view line) {
  const std::string_view words = trim(is_marker(line) ? line.substr(3) : line);
  return words.empty() || ((words.starts_with('#') || line.starts_with("%YAML")) && !contains(words, "\r"));
}

class Splitter {
 public:
  Splitter(std::string_view text, std::string_view name) : rest_(text), source_{name} {}

  bool is_done() const { return rest_.empty(); }

  YamlDocument next() {
    rest_ = without_byte_order_mark(rest_);
    const char* start = rest_.data();
    while (!rest_.empty() && has_no_content(line()) && (rest_.data() == start || !is_marker(line())))
      skip_line();
    YamlDocument document{.opening = {start, rest_.data()}, .source = source_};
    rest_ = without_byte_order_mark(rest_);
    if (const std::size_t length = trim(line()).starts_with('{') ? json_length(rest_, source_.name) : 0) {
      document.is_json = true;
      document.content = rest_.substr(0, length);
      rest_.remove_prefix(length);
      source_.first_line += static_cast<int>(std::ranges::count(document.content, '\n'));
    } else {
      document.content = take_yaml(document.opening.empty());
    }
    return document;
  }

 private:
  // A megabyte of JSON values may share one line, and its first character says enough.
  std::string_view line() const {
    std::string_view start = rest_.starts_with('{') ? rest_.substr(0, 1) : rest_;
    return take_line(start);
  }

  void skip_line() {
    take_line(rest_);
    ++source_.first_line;
  }

  std::string_view take_yaml(bool may_open_with_marker) {
    const char* start = rest_.data();
    if (may_open_with_marker) skip_line();
    for (; !rest_.empty() && !is_marker(without_byte_order_mark(rest_)); skip_line()) {
      if (without_byte_order_mark(rest_).size() == rest_.size()) continue;
      refuse_line(source_, 0,
                  "a byte order mark stands inside a document; put `---` between the files that were joined");
    }
    return {start, rest_.data()};
  }

  std::string_view rest_;
  YamlSource source_;
};

}  // namespace

void each_document(std::string_view text, std::string_view name,
                   const std::function<void(const YamlDocument&)>& visit) {
  for (Splitter splitter(text, name); !splitter.is_done();) visit(splitter.next());
}

void refuse_line(const YamlSource& source, std::size_t line, std::string_view problem) {
  throw Error(reason::input_invalid, "{}:{}: {}", source.name, source.first_line + line, problem);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

}  // namespace webhook_init
