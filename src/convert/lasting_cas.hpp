#pragma once

#include "convert/replacements.hpp"

namespace webhook_init::convert {

/// Decides which CAs last and where their Secrets are, once the targets and the users are known. It takes out
/// the others: each signs one webhook's certificate, which gets a CA of its own.
void choose_lasting_cas(const Inventory& inventory, std::vector<Replacement>& replacements, Notes& notes);

}  // namespace webhook_init::convert
