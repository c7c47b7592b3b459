#pragma once

#include <functional>

#include "base/json.hpp"

/// Looking through manifests whose kinds we do not know.
namespace webhook_init::convert {

/// Whether `word` stands in `text` as a whole name.
bool has_word(std::string_view text, std::string_view word);

/// `text`, for a flag that is split at commas. Throws an Error if it would not come out as it is.
std::string list_item(std::string_view text);

/// Calls `visit` with each key and each string in `value`, and the JSON Pointer that leads to it.
void each_string(const json::value& value,
                 const std::function<void(std::string_view text, const std::string& pointer)>& visit);

}  // namespace webhook_init::convert
