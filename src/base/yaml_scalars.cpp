#include "base/yaml_scalars.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace webhook_init {
namespace {

using namespace std::string_view_literals;

constexpr std::array nulls{""sv, "~"sv, "null"sv, "Null"sv, "NULL"sv};
constexpr std::array trues{"y"sv,  "Y"sv,  "yes"sv,  "Yes"sv,  "YES"sv, "on"sv,
                           "On"sv, "ON"sv, "true"sv, "True"sv, "TRUE"sv};
constexpr std::array falses{"n"sv,   "N"sv,   "no"sv,    "No"sv,    "NO"sv,   "off"sv,
                            "Off"sv, "OFF"sv, "false"sv, "False"sv, "FALSE"sv};

template <typename Number, typename... Format>
std::optional<Number> whole_number(std::string_view text, Format... format) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number, format...);
  return failure == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Null if it is no number.
json::value number_in(std::string text) {
  std::erase(text, '_');
  const std::string sign = text.starts_with('-') ? "-" : "";
  const std::string digits = lower(text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0));
  if (digits.find_first_of(".0123456789") != 0) return nullptr;
  const int base = digits.starts_with("0x")   ? 16
                   : digits.starts_with("0b") ? 2
                   : digits.starts_with('0')  ? 8
                                              : 10;
  const std::string bare = digits.substr(base == 16 || base == 2 || digits.starts_with("0o") ? 2 : 0);
  if (const auto number = whole_number<std::int64_t>(sign + bare, base); number && !bare.starts_with('-'))
    return *number;
  if (const auto number = whole_number<std::uint64_t>(bare, base); number && text.find_first_of("+-") != 0)
    return *number;
  const auto number = whole_number<double>(sign + digits);
  if (!number) return nullptr;
  // kubectl goes through JSON, where 1e3 is the integer 1000.
  constexpr double exact = 1LL << 53;
  return std::abs(*number) < exact && *number == std::trunc(*number)
             ? json::value(static_cast<std::int64_t>(*number))
             : json::value(*number);
}

}  // namespace

json::value plain_scalar(std::string_view text) {
  if (text.size() <= "false"sv.size()) {
    if (std::ranges::count(nulls, text) > 0) return nullptr;
    if (std::ranges::count(trues, text) > 0) return true;
    if (std::ranges::count(falses, text) > 0) return false;
  }
  json::value number = contains("+-.0123456789", text.substr(0, 1)) ? number_in(std::string(text)) : nullptr;
  return number.is_null() ? json::value(text) : number;
}

std::string key_name(const json::value& scalar) {
  if (scalar.is_string()) return std::string(scalar.get_string());
  return scalar.is_double() ? fmt::format("{}", static_cast<float>(scalar.get_double()))
                            : json::serialize(scalar);
}

}  // namespace webhook_init
