#pragma once

#include <map>
#include <string>

#include "base/json.hpp"

namespace webhook_init::adapters {

/// Whether it finds its pods by label. One that does not may lead anywhere.
bool has_selector(const json::value& service);
bool selects(const json::value& service, const json::value& pod);

/// For each TCP port of the Service, the HOST:PORT on this pod to which it leads. Empty until the pod has an
/// IP.
std::map<int, std::string> addresses_of(const json::value& pod, const json::value& service);

}  // namespace webhook_init::adapters
