#include "convert/strings.hpp"

#include "base/error.hpp"

namespace webhook_init::convert {
namespace {

void visit_strings(const json::value& value, std::string& pointer,
                   const std::function<void(std::string_view, const std::string&)>& visit) {
  const std::size_t length = pointer.size();
  if (const json::string* text = value.if_string()) visit(*text, pointer);
  if (const json::array* items = value.if_array()) {
    for (const json::value& item : *items) visit_strings(item, pointer, visit);
  }
  if (const json::object* members = value.if_object()) {
    for (const json::key_value_pair& member : *members) {
      visit(member.key(), pointer);
      visit_strings(member.value(), (pointer += '/') += std::string_view(member.key()), visit);
      pointer.resize(length);
    }
  }
}

}  // namespace

bool has_word(std::string_view text, std::string_view word) {
  const auto is_in_name = [&](std::size_t at) {
    return at < text.size() &&
           (std::isalnum(static_cast<unsigned char>(text[at])) || text[at] == '-' || text[at] == '.');
  };
  for (std::size_t at = text.find(word); !word.empty() && at != std::string::npos;
       at = text.find(word, at + 1)) {
    if (!is_in_name(at - 1) && !is_in_name(at + word.size())) return true;
  }
  return false;
}

std::string list_item(std::string_view text) {
  if (contains(text, ",") || trim(text) != text)
    throw Error(reason::input_invalid, "\"{}\" cannot hold a comma or an outer space; correct it", text);
  return std::string(text);
}

void each_string(const json::value& value,
                 const std::function<void(std::string_view text, const std::string& pointer)>& visit) {
  std::string pointer;
  visit_strings(value, pointer, visit);
}

}  // namespace webhook_init::convert
