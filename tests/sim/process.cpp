#include "sim/process.hpp"

#include "base/error.hpp"
#include "sim/execute.hpp"

namespace webhook_init::sim {

Process::Process(Simulation& simulation, Role command, int own_pod, Duration start)
    : sim(simulation),
      role(std::move(command)),
      pod(own_pod),
      id(pod != 0 ? pod : ++sim.model.serial),
      sight{.start = sim.model.serial},
      due_(start),
      skew_(role.faults == 0 ? 0 : sim.dice.below(2 * widest_skew.count()) - widest_skew.count()),
      fiber_([this] { live(); }) {}

void Process::live() {
  try {
    execute(*this);
  } catch (const Error& error) {
    error_ = error;
  } catch (const Killed&) {
    error_ = Error(reason::interrupted, "killed");
  }
}

void Process::sleep(Duration length) {
  due_ = sim.model.elapsed + length;
  fiber_.yield();
  if (pod != 0 && sim.model.pod(pod) == nullptr) throw Killed();
}

void Process::travel() {
  constexpr int most_requests = 20'000;
  if (++requests_ > most_requests) {
    sim.judge.fail("a run never ended");
    throw Killed();
  }
  sleep(Duration(sim.dice.below(sim.dice.percent(3 * role.faults) ? 8000 : 10)));
  if (sim.dice.percent(role.faults) && sim.dice.percent(50)) throw Killed();
}

std::optional<WriteError> Process::attempt(bool is_current, const std::function<void()>& effect) {
  if (!is_current) return WriteError{.message = "a conflict"};
  if (sim.dice.percent(role.faults)) return WriteError{.message = "a lost request"};
  ++sim.model.writes;
  effect();
  travel();
  if (sim.dice.percent(role.faults)) return WriteError{.message = "a lost reply"};
  return std::nullopt;
}

}  // namespace webhook_init::sim
