#include "pki/names.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace webhook_init::pki {
namespace {

constexpr std::size_t longest_name = 253;
constexpr std::size_t longest_label = 63;

bool is_label(std::string_view label) {
  return !label.empty() && label.size() <= longest_label && !label.starts_with('-') &&
         !label.ends_with('-') &&
         label.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string_view::npos;
}

}  // namespace

std::optional<std::string> parse_address(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  const bool six = text.find(':') != std::string_view::npos;
  std::string bytes(six ? sizeof(in6_addr) : sizeof(in_addr), '\0');
  if (inet_pton(six ? AF_INET6 : AF_INET, std::string(text).c_str(), bytes.data()) != 1) return std::nullopt;
  return bytes;
}

std::string format_address(std::string_view bytes) {
  if (bytes.size() != sizeof(in_addr) && bytes.size() != sizeof(in6_addr)) return {};
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, bytes.data(), text.data(),
                   text.size());
}

std::optional<std::string> canonical_name(std::string_view text) {
  const bool bracketed = text.starts_with('[') && text.ends_with(']');
  if (const auto address = parse_address(bracketed ? text.substr(1, text.size() - 2) : text)) {
    return format_address(*address);
  }
  std::string name = lower(text.ends_with('.') ? text.substr(0, text.size() - 1) : text);
  const std::vector<std::string> labels = split(name.starts_with("*.") ? name.substr(2) : name, '.');
  if (name.size() > longest_name || !std::ranges::all_of(labels, is_label)) return std::nullopt;
  // A mistyped address, such as 10.0.0.256, must not pass for a DNS name.
  if (labels.back().find_first_not_of("0123456789") == std::string::npos) return std::nullopt;
  return name;
}

std::optional<std::string> wildcard_for(std::string_view name) {
  const std::size_t dot = name.find('.');
  if (dot == 0 || dot == std::string_view::npos || parse_address(name)) return std::nullopt;
  return '*' + std::string(name.substr(dot));
}

bool has_name(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

void add_names(Names& names, const Names& more) {
  for (const std::string& name : more) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
}

}  // namespace webhook_init::pki
