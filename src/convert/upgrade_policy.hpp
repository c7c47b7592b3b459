#pragma once

#include "convert/job_options.hpp"
#include "convert/replacements.hpp"

namespace webhook_init::convert {

/// What makes a Component safe for versions of the project that `convert` has not seen.
struct UpgradePolicy {
  /// A ValidatingAdmissionPolicy and its binding. They refuse a webhook that our Jobs could not keep working.
  std::vector<json::value> objects;
  /// By which the policy and the Jobs find the targets.
  StringMap labels;
};

/// Also gives a selector to each Replacement whose targets ask cainjector for a CA.
UpgradePolicy follow_upgrades(const Inventory& inventory, std::vector<Replacement>& replacements,
                              const JobOptions& options);

}  // namespace webhook_init::convert
