#include "adapters/pods/services.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace webhook_init::adapters {
namespace {

std::optional<std::int64_t> target_port(const json::value& port, const json::value& pod) {
  const json::value* target = find_at(port, "/targetPort");
  if (target == nullptr || !target->is_string())
    return integer_at(port, target == nullptr ? "/port" : "/targetPort");
  for (const std::string_view kind : {"/spec/containers", "/spec/initContainers"}) {
    for (const json::value& container : array_at(pod, kind)) {
      for (const json::value& named : array_at(container, "/ports")) {
        if (string_at(named, "/name") == string_at(*target, "")) return integer_at(named, "/containerPort");
      }
    }
  }
  return std::nullopt;
}

}  // namespace

bool has_selector(const json::value& service) {
  return string_at(service, "/spec/type") != "ExternalName" && !object_at(service, "/spec/selector").empty();
}

bool selects(const json::value& service, const json::value& pod) {
  return has_selector(service) && std::ranges::includes(string_map_at(pod, "/metadata/labels"),
                                                        string_map_at(service, "/spec/selector"));
}

std::map<int, std::string> addresses_of(const json::value& pod, const json::value& service) {
  const std::string ip = string_at(pod, "/status/podIP");
  std::map<int, std::string> addresses;
  for (const json::value& port : array_at(service, "/spec/ports")) {
    const auto target = target_port(port, pod);
    if (ip.empty() || !target || string_at(port, "/protocol") != "TCP") continue;
    addresses[static_cast<int>(integer_at(port, "/port").value_or(0))] =
        fmt::format("{}:{}", contains(ip, ":") ? '[' + ip + ']' : ip, *target);
  }
  return addresses;
}

}  // namespace webhook_init::adapters
