#include "kube/secret_data.hpp"

#include "base/error.hpp"

namespace webhook_init::kube {

StringMap secret_data(const json::value& secret) {
  StringMap data = string_map_at(secret, "/data");
  for (auto& [name, content] : data) {
    auto decoded = base64_decode(content);
    if (!decoded) throw Error(reason::input_invalid, "the key {} is not base64", name);
    content = std::move(*decoded);
  }
  return data;
}

}  // namespace webhook_init::kube
