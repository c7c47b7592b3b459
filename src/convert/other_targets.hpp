#pragma once

#include "convert/replacements.hpp"

/// Targets that the input does not hold: the operator creates them later, or Helm hides them.
namespace webhook_init::convert {

struct NamedTarget {
  rotation::TargetId id;
  /// The Certificate that its server presents. It may be empty if only one can be meant.
  std::string certificate;
};

void add_named_targets(const std::vector<NamedTarget>& named, std::vector<Replacement>& replacements);

/// Refuses an input that shows that a target is missing, unless the user says that there are `none`. Warns
/// where one may be.
void check_for_other_targets(const Inventory& inventory, const std::vector<Replacement>& replacements,
                             bool none, Notes& notes);

}  // namespace webhook_init::convert
