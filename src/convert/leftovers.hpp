#pragma once

#include "convert/replacements.hpp"

namespace webhook_init::convert {

/// Warns of what still expects cert-manager, and refuses what needs an Issuer that is removed.
void check_leftovers(const Input& input, const Inventory& inventory, Notes& notes);

}  // namespace webhook_init::convert
