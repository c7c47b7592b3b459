#pragma once

#include "base/json.hpp"

/// What kubectl makes of a scalar with no quotes: YAML 1.1, without its dates and numbers in base 60.
namespace webhook_init {

json::value plain_scalar(std::string_view text);

/// The name that a key of this value has in JSON.
std::string key_name(const json::value& scalar);

}  // namespace webhook_init
