#pragma once

#include <string_view>

#include "base/json.hpp"

/// The annotations that we leave on objects. docs/formats.md describes them, and they never change meaning.
namespace webhook_init::annotations {

/// On what `uninstall` may delete.
inline constexpr std::string_view managed = "webhook-init/managed";
inline constexpr std::string_view format = "webhook-init/format";
inline constexpr std::string_view record = "webhook-init/record";
inline constexpr std::string_view targets = "webhook-init/targets";
inline constexpr std::string_view revoking = "webhook-init/revoking";
inline constexpr std::string_view revoked = "webhook-init/revoking-cas";
inline constexpr std::string_view revocation_requested = "webhook-init/revocation-requested";
inline constexpr std::string_view request_ids = "webhook-init/request-ids";
inline constexpr std::string_view not_after = "webhook-init/not-after";
inline constexpr std::string_view leaving = "webhook-init/leaving-targets";
inline constexpr std::string_view issued_for = "webhook-init/issued-for";
inline constexpr std::string_view validity = "webhook-init/validity-seconds";
inline constexpr std::string_view first_certificate = "webhook-init/first-certificate";
inline constexpr std::string_view key_aliases = "webhook-init/key-aliases";
inline constexpr std::string_view applied = "webhook-init/applied";

inline constexpr std::string_view inject_ca_from = "cert-manager.io/inject-ca-from";

inline std::string get(const json::value& object, std::string_view key) {
  const json::value* found = object_at(object, "/metadata/annotations").if_contains(key);
  return found == nullptr ? std::string() : string_at(*found, "");
}

inline json::object as_managed(json::object object) {
  object_in(object_in(object, "metadata"), "annotations")[managed] = "true";
  return object;
}

}  // namespace webhook_init::annotations
