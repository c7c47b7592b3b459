#include "kube/apply.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace webhook_init::kube {
namespace {

bool is_blank(const json::value& value) {
  return value.is_null() || value == json::string() || value == json::array() || value == json::object();
}

}  // namespace

bool satisfies(const json::value& live, const json::value& wanted) {
  if (wanted.is_object()) {
    return std::ranges::all_of(wanted.get_object(), [&](const json::key_value_pair& member) {
      const json::value* found = live.is_object() ? live.get_object().if_contains(member.key()) : nullptr;
      return satisfies(found == nullptr ? json::value() : *found, member.value());
    });
  }
  if (wanted.is_array() && live.is_array())
    return std::ranges::equal(live.get_array(), wanted.get_array(), satisfies);
  return wanted.is_null() || live == wanted || (is_blank(live) && is_blank(wanted));
}

Difference compare(Client& client, const ObjectRef& object, const json::value& wanted, const Amend& amend) {
  auto live = client.find(object);
  if (!live) return {.write = create(object, wanted.as_object())};
  const json::array operations = with_context(describe(object), [&] { return amend(*live); });
  if (operations.empty()) return {.live = std::move(live)};
  return {.live = live, .write = patch(object, resource_version_of(*live), operations)};
}

std::optional<WriteError> apply(Client& client, const Difference& difference) {
  if (!difference.write) return std::nullopt;
  if (auto write_error = client.write(*difference.write)) return write_error;
  const std::string name = describe(difference.write->object);
  log::info("{}: {}", name,
            difference.live ? "updated it, as it differed from the flags" : "created it, as it was absent");
  if (difference.warning) log::warning(difference.warning->about(name));
  return std::nullopt;
}

void remove(Client& client, const ObjectRef& object, const WhyKeep& why_keep) {
  client.retry_on_conflict([&]() -> std::optional<WriteError> {
    const auto live = client.find(object);
    const std::string why = live ? why_keep(*live) : "";
    if (!live) log::info("{}: already gone", describe(object));
    if (!why.empty()) log::warning(reason::object_kept, "{}: left in place, as {}", describe(object), why);
    if (!live || !why.empty()) return std::nullopt;
    auto write_error = client.write(remove(object, resource_version_of(*live)));
    if (!write_error) log::info("{}: deleted", describe(object));
    return write_error;
  });
}

}  // namespace webhook_init::kube
