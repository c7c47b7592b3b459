#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace webhook_init {

/// Labels, annotations, a Secret's keys, or the environment.
using StringMap = std::map<std::string, std::string, std::less<>>;

/// The value at `key`, or an empty string.
std::string value_at(const StringMap& map, std::string_view key);

/// Keeps empty pieces; an empty text is one empty piece.
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator = ", ");
/// With commas, and with a count in place of those past the first few.
std::string join_some(std::vector<std::string> pieces, std::size_t most);
/// As in "1 target" and "2 targets".
std::string counted(std::size_t count, std::string_view noun);
inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
/// With the value of each key in place of every ${KEY}.
std::string with_placeholders(std::string text, const StringMap& values);
std::string_view trim(std::string_view text);
std::string lower(std::string_view text);

/// Removes the first character of `text`; nothing if it is not UTF-8.
std::optional<unsigned long> take_character(std::string_view& text);
bool is_utf8(std::string_view text);

/// Escapes control characters and bytes that are not UTF-8, so that the text stays on its line.
std::string printable(std::string_view text);

std::string base64_encode(std::string_view bytes);
std::optional<std::string> base64_decode(std::string_view text);

/// In lower-case hexadecimal.
std::string sha256(std::string_view bytes);

}  // namespace webhook_init
