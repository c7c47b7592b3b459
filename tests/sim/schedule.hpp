#pragma once

#include <cstdint>
#include <string>

#include "sim/judge.hpp"
#include "sim/mutation.hpp"

namespace webhook_init::sim {

struct Result {
  /// The first broken promise, or an empty string.
  std::string violation;
  std::set<Limit> limits_met;
};

/// Plays the runs and faults that `seed` stands for, and then lets the faults stop.
Result play(std::uint64_t seed, Mutation mutation);

}  // namespace webhook_init::sim
