#include "base/yaml_events.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace webhook_init {
namespace {

bool is_ascii(char byte) { return (byte & 0x80) == 0; }
bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/// Empty if `text` is UTF-8.
std::string with_replacements(std::string_view text) {
  std::string result;
  const char* copied = text.data();
  while (!text.empty()) {
    text.remove_prefix(std::find_if_not(text.begin(), text.end(), [](char c) { return is_ascii(c); }) -
                       text.begin());
    if (text.empty() || take_character(text)) continue;
    result.append(copied, text.data()) += "\uFFFD";
    text.remove_prefix(1);
    copied = text.data();
  }
  return result.empty() ? result : result.append(copied, text.data());
}

}  // namespace

YamlEvents::YamlEvents(const YamlDocument& document)
    : source_(document.source),
      replaced_(with_replacements(document.content)),
      text_(replaced_.empty() ? document.content : replaced_) {
  if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
  yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
  yaml_parser_set_input(&parser_, read, this);
}

YamlEvents::~YamlEvents() {
  yaml_event_delete(&event_);
  yaml_parser_delete(&parser_);
}

// kubectl ends every line, which decides whether a block scalar at the very end has a line feed.
int YamlEvents::read(void* self, unsigned char* buffer, std::size_t size, std::size_t* length) {
  YamlEvents& events = *static_cast<YamlEvents*>(self);
  std::string_view piece = events.text_.substr(std::min(events.given_, events.text_.size()), size);
  if (events.given_ == events.text_.size() && !events.text_.ends_with('\n')) piece = "\n";
  std::ranges::copy(piece, buffer);
  events.given_ += * length = piece.size();
  return 1;
}

const yaml_event_t& YamlEvents::next() {
  yaml_event_delete(&event_);
  if (yaml_parser_parse(&parser_, &event_) == 0) refuse_malformed();
  return event_;
}

std::size_t YamlEvents::offset_of(const yaml_mark_t& mark) {
  for (; bytes_ < text_.size(); ++bytes_) {
    if (continues_character(text_[bytes_])) continue;
    if (characters_ >= mark.index) break;
    ++characters_;
  }
  return bytes_;
}

void YamlEvents::refuse_malformed() {
  if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
  if (const std::size_t at = offset_of(parser_.problem_mark);
      contains(parser_.problem, "unknown escape") && text_.substr(at).starts_with("\\'"))
    throw EscapedApostrophe{std::string(text_).erase(at, 1)};
  std::size_t line = parser_.problem_mark.line;
  if (parser_.error == YAML_READER_ERROR)
    line = std::ranges::count(text_.substr(0, parser_.problem_offset), '\n');
  // What is wrong with an unclosed quote or a key with no colon is where it begins.
  if (parser_.error == YAML_SCANNER_ERROR && parser_.context != nullptr && !contains(parser_.problem, "tab"))
    line = parser_.context_mark.line;
  refuse_line(
      source_, line,
      fmt::format("not YAML or JSON: {}{}{}; check the punctuation there, indent with plain spaces, and put "
                  "a value in quotes if it begins with a symbol such as ! or *",
                  parser_.problem, parser_.context == nullptr ? "" : " ",
                  parser_.context == nullptr ? "" : parser_.context));
}

}  // namespace webhook_init
