#pragma once

#include <functional>
#include <string_view>

/// Where the documents of a text begin. As in kubectl, that is decided line by line, before any is parsed.
namespace webhook_init {

struct YamlSource {
  std::string_view name;
  int first_line = 1;
};

/// Views of the text.
struct YamlDocument {
  /// Its `---`, if it has one, and the comments that follow.
  std::string_view opening;
  std::string_view content;
  /// Of `content`.
  YamlSource source;
  /// JSON objects may follow each other with no `---` between them.
  bool is_json = false;

  bool has_marker() const { return (opening.empty() ? content : opening).starts_with("---"); }
};

/// `text` is UTF-8. The byte order marks of files that were joined are left out of the documents.
void each_document(std::string_view text, std::string_view name,
                   const std::function<void(const YamlDocument&)>& visit);

/// Throws an Error for this line of `source`, counted from 0. `problem` must not quote the text.
[[noreturn]] void refuse_line(const YamlSource& source, std::size_t line, std::string_view problem);

/// Removes the first line of `text`, and returns it with its line feed.
std::string_view take_line(std::string_view& text);

}  // namespace webhook_init
