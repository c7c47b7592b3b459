#pragma once

#include <functional>
#include <optional>

#include "base/reason.hpp"
#include "kube/client.hpp"

/// Creates, updates and deletes single objects.
namespace webhook_init::kube {

/// Whether `live` has all that `wanted` says. The API server adds defaults, and omits what is empty.
bool satisfies(const json::value& live, const json::value& wanted);

/// The JSON Patch operations that an existing object needs; none if it is right.
using Amend = std::function<json::array(const json::value& live)>;

/// What an object lacks, found by reading alone.
struct Difference {
  std::optional<json::value> live;
  /// Creates it or amends it. Nothing if it is right.
  std::optional<Request> write;
  /// For the log, once the write has succeeded.
  std::optional<Finding> warning;
};
Difference compare(Client& client, const ObjectRef& object, const json::value& wanted, const Amend& amend);

/// One attempt at the write, if there is one.
std::optional<WriteError> apply(Client& client, const Difference& difference);

/// Why an object must stay, or nothing.
using WhyKeep = std::function<std::string(const json::value& live)>;

/// One that is already gone is fine.
void remove(Client& client, const ObjectRef& object, const WhyKeep& why_keep);

}  // namespace webhook_init::kube
