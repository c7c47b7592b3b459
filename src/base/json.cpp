#include "base/json.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/stream_parser.hpp>
#include <memory>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace webhook_init {
namespace {

/// Stops a parse that outgrows its allowance. Its maker holds the count, to lift the limit afterwards.
class ParseAllowance final : public json::memory_resource {
 public:
  explicit ParseAllowance(std::shared_ptr<std::size_t> remaining) : remaining_(std::move(remaining)) {}

 private:
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    if (bytes > *remaining_) throw std::bad_alloc();
    *remaining_ -= bytes;
    return ::operator new(bytes);
  }
  void do_deallocate(void* block, std::size_t /*bytes*/, std::size_t /*alignment*/) override {
    ::operator delete(block);
  }
  bool do_is_equal(const json::memory_resource& other) const noexcept override { return this == &other; }

  std::shared_ptr<std::size_t> remaining_;
};

const json::value* typed_at(const json::value& root, std::string_view pointer, json::kind kind) {
  const json::value* found = find_at(root, pointer);
  if (found != nullptr && found->kind() != kind) {
    throw Error(reason::input_invalid, "{} has the wrong type: {} where {} is expected",
                pointer.empty() ? "a value" : pointer, std::string_view(to_string(found->kind())),
                std::string_view(to_string(kind)));
  }
  return found;
}

template <typename Parse>
auto within_allowance(std::string_view source, const Parse& parse) {
  const auto remaining = std::make_shared<std::size_t>(limits::json_memory_bytes);
  try {
    auto result = parse(json::make_shared_resource<ParseAllowance>(remaining));
    *remaining = SIZE_MAX;
    return result;
  } catch (const std::bad_alloc&) {
    throw Error(reason::limit_exceeded, "{} needs more memory than there is, or than the limit of {} MiB",
                source, limits::json_memory_bytes / limits::mebibyte);
  }
}

}  // namespace

std::size_t json_length(std::string_view text, std::string_view source) {
  return within_allowance(source, [&](const json::storage_ptr& memory) {
    json::stream_parser parser({}, {.max_depth = limits::json_depth});
    parser.reset(memory);
    json::error_code not_json;
    const std::size_t length = parser.write_some(text, not_json);
    return parser.done() ? length : 0;
  });
}

json::value parse_json(std::string_view text, std::string_view source) {
  json::error_code failure;
  json::value parsed = within_allowance(source, [&](const json::storage_ptr& memory) {
    return json::parse(text, failure, memory, {.max_depth = limits::json_depth});
  });
  if (!failure) return parsed;
  if (failure == json::error::too_deep) {
    throw Error(reason::limit_exceeded, "{} is nested deeper than the limit of {} levels", source,
                limits::json_depth);
  }
  throw Error(reason::input_invalid, "{} is not JSON: {}", source, failure.message());
}

const json::value* find_at(const json::value& root, std::string_view pointer) {
  json::error_code absent;
  const json::value* found = root.find_pointer(pointer, absent);
  return found == nullptr || found->is_null() ? nullptr : found;
}

std::string string_at(const json::value& root, std::string_view pointer) {
  const json::value* found = typed_at(root, pointer, json::kind::string);
  return found == nullptr ? std::string() : std::string(found->get_string());
}

std::optional<std::int64_t> integer_at(const json::value& root, std::string_view pointer) {
  const json::value* found = typed_at(root, pointer, json::kind::int64);
  return found == nullptr ? std::nullopt : std::optional(found->get_int64());
}

bool flag_at(const json::value& root, std::string_view pointer) {
  const json::value* found = typed_at(root, pointer, json::kind::bool_);
  return found != nullptr && found->get_bool();
}

const json::array& array_at(const json::value& root, std::string_view pointer) {
  static const json::array none;
  const json::value* found = typed_at(root, pointer, json::kind::array);
  return found == nullptr ? none : found->get_array();
}

const json::object& object_at(const json::value& root, std::string_view pointer) {
  static const json::object none;
  const json::value* found = typed_at(root, pointer, json::kind::object);
  return found == nullptr ? none : found->get_object();
}

std::vector<std::string> strings_at(const json::value& root, std::string_view pointer) {
  std::vector<std::string> strings;
  for (const json::value& item : array_at(root, pointer)) strings.push_back(string_at(item, ""));
  return strings;
}

StringMap string_map_at(const json::value& root, std::string_view pointer) {
  StringMap map;
  for (const auto& member : object_at(root, pointer))
    map.emplace(member.key(), string_at(member.value(), ""));
  return map;
}

json::object& object_in(json::object& parent, std::string_view key) {
  json::value& member = parent[key];
  return member.is_object() ? member.get_object() : member.emplace_object();
}

json::object to_json(const StringMap& map) {
  json::object members;
  for (const auto& [key, value] : map) members.emplace(key, value);
  return members;
}

json::array to_json(const std::vector<std::string>& strings) {
  return json::array(strings.begin(), strings.end());
}

}  // namespace webhook_init
