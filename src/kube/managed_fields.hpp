#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/json.hpp"

/// Who else sets a field that we write, by an object's managedFields.
namespace webhook_init::kube {

/// The keys that lead to a field in `fieldsV1`.
using FieldPath = std::vector<std::string>;

// Our write erases the only sign that a chart sets a field, so our field manager's name carries it on.
/// For a caBundle or a Secret's data.
inline constexpr std::string_view after_prefix = "webhook-init-after-";
/// For insecureSkipTLSVerify or failurePolicy.
inline constexpr std::string_view over_prefix = "webhook-init-over-";

/// The deploy tool that sets this field now, or an empty string.
std::string declaring_manager(const json::value& object, const FieldPath& field);

/// The deploy tool from which we took this field, under `prefix`, and which has not written since.
std::string previous_manager(const json::value& object, const FieldPath& field, std::string_view prefix);

/// Our own, if `previous` is empty.
std::string successor_manager(std::string_view prefix, const std::string& previous);

std::string conflict_warning(std::string_view field, const std::string& manager);

/// The manager that owns this field and wrote last, or an empty string.
std::string last_manager(const json::value& object, const FieldPath& field);

/// The last write by any manager that owns this field, or one below it.
std::optional<Time> written_at(const json::value& object, const FieldPath& field);

/// An RFC 3339 time, as the API server writes them.
std::optional<Time> time_at(const json::value& object, std::string_view pointer);

}  // namespace webhook_init::kube
