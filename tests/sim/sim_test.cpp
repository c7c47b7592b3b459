#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cstdlib>

#include "sim/schedule.hpp"
#include "sim/trace.hpp"

namespace webhook_init::sim {
namespace {

std::uint64_t setting(const char* variable, std::uint64_t fallback) {
  const char* text = std::getenv(variable);
  return text == nullptr ? fallback : std::stoull(text);
}

std::string_view name_of(Limit limit) {
  return limit == Limit::secret_replaced_in_flight ? "secret_replaced_in_flight"
                                                   : "unknown_to_record_and_flags";
}

TEST_CASE("the promises hold in every schedule") {
  const std::uint64_t first = setting("SIM_SEED", 0);
  const std::uint64_t count = setting("SIM_SCHEDULES", 500);
  trace::enabled = count == 1;
  std::map<Limit, std::vector<std::uint64_t>> seeds;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Result result = play(seed, Mutation::none);
    CHECK_MESSAGE(result.violation.empty(),
                  fmt::format("{}; replay with SIM_SEED={} SIM_SCHEDULES=1", result.violation, seed));
    for (const Limit limit : result.limits_met) seeds[limit].push_back(seed);
  }
  for (const auto& [limit, all] : seeds) {
    const std::string line =
        fmt::format("{} schedules met the limit {}, first {}", all.size(), name_of(limit), all.front());
    MESSAGE(line);
  }
  trace::enabled = false;
  log::configure({.level = log::Level::silent});
}

TEST_CASE("the promises hold in schedules that only a long run reaches") {
  for (const std::uint64_t seed :
       {50184,  57670,  93343,  105684, 115202, 125499, 188564, 217458, 233033, 275384, 295188,
        301696, 457416, 581742, 712809, 713518, 751000, 785757, 828660, 850606, 869821}) {
    CAPTURE(seed);
    CHECK(play(seed, Mutation::none).violation.empty());
  }
}

TEST_CASE("expected failures: where the promises end") {
  for (const auto& [limit, seed] : {std::pair(Limit::secret_replaced_in_flight, 299),
                                    std::pair(Limit::unknown_to_record_and_flags, 57)}) {
    CHECK_MESSAGE(play(seed, Mutation::none).limits_met.contains(limit),
                  fmt::format("{} no longer shows. Store a seed that a longer run reports, or if none is "
                              "left, take the limit out of the judge and the docs",
                              name_of(limit)));
  }
}

TEST_CASE("taking out any rule breaks a promise") {
  struct Case {
    const char* rule;
    Mutation mutation;
    const char* violation;
    /// Where the search begins. Any change to the protocol or the model may move the first that fails.
    std::uint64_t seed;
  };
  const char* untrusted = "which a pod may hold";
  const char* unrepaired = "left a bundle unrepaired";
  for (const Case& each : {
           Case{"conditional Secret writes", Mutation::unconditional_secret_write, untrusted, 18},
           Case{"conditional target writes", Mutation::unconditional_target_write, untrusted, 0},
           Case{"targets before the Secret", Mutation::secret_read_first, untrusted, 1296},
           Case{"publishing only adds", Mutation::publishing_replaces, untrusted, 0},
           Case{"staging", Mutation::no_staging, untrusted, 0},
           Case{"settling", Mutation::no_settling, "before the API servers could see", 0},
           Case{"the record of targets", Mutation::targets_unrecorded, untrusted, 41},
           Case{"the record of names", Mutation::names_forgotten, untrusted, 23},
           Case{"the search for targets", Mutation::no_search, untrusted, 170},
           Case{"Secret ownership", Mutation::any_secret_is_ours, "someone else's key", 22},
           Case{"a copy has no claim", Mutation::copy_is_original, "a run failed", 8},
           Case{"the recorded lifetime", Mutation::default_lifetime, "changed the lifetime", 23},
           Case{"the stored key type", Mutation::default_key_type, "changed the key type", 52},
           Case{"run changes the key type one way", Mutation::key_type_both_ways, "a second run wrote", 34},
           Case{"only a new pod has proof", Mutation::every_pod_is_new, untrusted, 4},
           Case{"terminating pods count", Mutation::terminating_pods_ignored, untrusted, 4},
           Case{"pods outside the workload count", Mutation::other_pods_ignored, untrusted, 52},
           Case{"pods of another Secret count", Mutation::other_secrets_pods_ignored, untrusted, 1238},
           Case{"a handshake shows the certificate", Mutation::any_handshake_is_proof, untrusted, 346},
           Case{"the list of revoked CAs", Mutation::list_unread, "a revoked CA", 4},
           Case{"files before pruning", Mutation::files_after_pruning, "from the directory", 1},
           Case{"repair before the issuer", Mutation::issuer_before_repair, unrepaired, 8},
           Case{"repair before other targets", Mutation::targets_before_repair, unrepaired, 1},
           Case{"the Secret's keys stay alike", Mutation::only_own_secret_keys, "keys differ", 66},
       }) {
    std::string other;
    const auto catches = [&](std::uint64_t seed) {
      const std::string violation = play(seed, each.mutation).violation;
      if (!violation.empty()) other = fmt::format(" (seed {} shows: {})", seed, violation);
      return violation.find(each.violation) != std::string::npos &&
             play(seed, Mutation::none).violation.empty();
    };
    const std::uint64_t last = each.seed + setting("SIM_SEARCH", 1);
    std::uint64_t seed = each.seed;
    while (seed < last && !catches(seed)) ++seed;
    CHECK_MESSAGE(seed < last, fmt::format("nothing misses the rule: {}{}; find a seed with SIM_SEARCH=10000",
                                           each.rule, other));
    if (seed != each.seed && seed < last) MESSAGE(fmt::format("store the seed {} for: {}", seed, each.rule));
  }
}

}  // namespace
}  // namespace webhook_init::sim
