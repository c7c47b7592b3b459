#pragma once

#include <yaml.h>

#include <string>

#include "base/yaml_stream.hpp"

namespace webhook_init {

/// kubectl reads `\'` in double quotes, and libyaml stops there. This is the text without that backslash.
struct EscapedApostrophe {
  std::string text;
};

/// libyaml's events for one document, which must outlive this.
class YamlEvents {
 public:
  explicit YamlEvents(const YamlDocument& document);
  YamlEvents(const YamlEvents&) = delete;
  YamlEvents& operator=(const YamlEvents&) = delete;
  ~YamlEvents();

  /// Replaces the last event. Throws an Error for malformed text, or an EscapedApostrophe.
  const yaml_event_t& next();
  const yaml_event_t& last() const { return event_; }
  /// Where the last event begins in the document's content. It may only be asked in order.
  std::size_t offset() { return offset_of(event_.start_mark); }
  /// As in kubectl, U+FFFD stands in for each byte that is not UTF-8. Offsets are then of no use.
  bool has_replacements() const { return !replaced_.empty(); }

  /// Throws an Error for the line of the last event.
  [[noreturn]] void refuse(std::string_view problem) const {
    refuse_line(source_, event_.start_mark.line, problem);
  }

 private:
  static int read(void* self, unsigned char* buffer, std::size_t size, std::size_t* length);
  [[noreturn]] void refuse_malformed();
  std::size_t offset_of(const yaml_mark_t& mark);

  YamlSource source_;
  std::string replaced_;
  std::string_view text_;
  std::size_t given_ = 0;
  /// libyaml counts characters. This is the last place that `offset` has found, in both units.
  std::size_t characters_ = 0;
  std::size_t bytes_ = 0;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace webhook_init
