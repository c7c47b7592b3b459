#pragma once

#include <functional>
#include <optional>

#include "base/clock.hpp"
#include "base/write_error.hpp"
#include "sim/dice.hpp"
#include "sim/fiber.hpp"
#include "sim/judge.hpp"
#include "sim/mutation.hpp"

namespace webhook_init::sim {

/// What all the processes of a schedule share.
struct Simulation {
  Dice dice;
  Mutation mutation;
  Model model;
  Judge judge{model};
};

/// One command under way: its clock, and its unreliable connection to the API server.
class Process final : public Clock {
 public:
  /// `own_pod` is the one whose initContainer this is, or 0.
  Process(Simulation& simulation, Role command, int own_pod, Duration start);

  Simulation& sim;
  const Role role;
  const int pod;
  const int id;
  Sight sight;

  Duration due() const { return due_; }
  /// Runs until its next request or pause.
  void step() { fiber_.resume(); }
  bool ended() const { return fiber_.ended(); }
  /// Nothing if it exited 0.
  const std::optional<Error>& error() const { return error_; }

  /// Lets others run, for a moment or for long, and may end this process.
  void travel();
  /// A conditional write that has arrived, unless it is lost.
  std::optional<WriteError> attempt(bool is_current, const std::function<void()>& effect);

  Time now() const override { return sim.model.now() + skew_; }
  Duration elapsed() const override { return sim.model.elapsed; }
  void sleep(Duration length) override;
  Duration jitter(Duration length) override {
    return length / 2 + Duration(sim.dice.below(static_cast<int>(length.count() / 2) + 1));
  }

 private:
  struct Killed {};

  void live();

  Duration due_;
  int requests_ = 0;
  std::chrono::seconds skew_;
  std::optional<Error> error_;
  Fiber fiber_;
};

}  // namespace webhook_init::sim
