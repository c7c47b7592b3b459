#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace webhook_init {

namespace json = boost::json;

/// Throws an Error that names `source` for malformed text, and past the limits on depth and memory.
json::value parse_json(std::string_view text, std::string_view source);

/// The length of the JSON value that opens `text`, with the space after it. Zero if none does. Throws as
/// `parse_json` does past the limit on memory.
std::size_t json_length(std::string_view text, std::string_view source);

// Readers by JSON Pointer, such as "/metadata/name". What is absent or null reads as empty; a value of
// another type throws an Error that names the pointer.
const json::value* find_at(const json::value& root, std::string_view pointer);
std::string string_at(const json::value& root, std::string_view pointer);
std::optional<std::int64_t> integer_at(const json::value& root, std::string_view pointer);
bool flag_at(const json::value& root, std::string_view pointer);
const json::array& array_at(const json::value& root, std::string_view pointer);
const json::object& object_at(const json::value& root, std::string_view pointer);
std::vector<std::string> strings_at(const json::value& root, std::string_view pointer);
StringMap string_map_at(const json::value& root, std::string_view pointer);

/// The object at `key`, made if there is none.
json::object& object_in(json::object& parent, std::string_view key);

json::object to_json(const StringMap& map);
json::array to_json(const std::vector<std::string>& strings);

}  // namespace webhook_init
