#pragma once

#include "convert/replacements.hpp"

namespace webhook_init::convert {

/// Finds what refers to each Certificate's Secret, and which of those the CronJob can restart. Refuses a
/// use that our Secret could not serve.
void find_secret_users(const Input& input, std::vector<Replacement>& replacements, Notes& notes);

}  // namespace webhook_init::convert
