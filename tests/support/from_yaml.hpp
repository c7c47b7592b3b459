#pragma once

#include <string>

#include "base/yaml.hpp"

namespace webhook_init::test {

inline json::value from_yaml(const std::string& text) {
  return parse_yaml(text, "test", Scalars::typed).at(0);
}

}  // namespace webhook_init::test
