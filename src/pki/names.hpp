#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace webhook_init::pki {

/// DNS names and IP addresses, each in its canonical form.
using Names = std::vector<std::string>;

/// The 4 or 16 bytes of an IP address.
std::optional<std::string> parse_address(std::string_view text);
/// Empty unless there are 4 or 16 bytes.
std::string format_address(std::string_view bytes);

/// Lower case, no final dot, the shortest IPv6 form. Nothing for what a certificate cannot hold.
std::optional<std::string> canonical_name(std::string_view text);

/// The wildcard that covers a DNS name, if one can.
std::optional<std::string> wildcard_for(std::string_view name);

bool has_name(const Names& names, const std::string& name);

/// Appends those that `names` lacks.
void add_names(Names& names, const Names& more);

}  // namespace webhook_init::pki
