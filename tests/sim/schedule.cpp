#include "sim/schedule.hpp"

#include <algorithm>

#include "sim/execute.hpp"
#include "sim/outsider.hpp"
#include "sim/scheduler.hpp"

namespace webhook_init::sim {
namespace {

class Schedule {
 public:
  Schedule(std::uint64_t seed, Mutation mutation) : sim_{Dice(seed), mutation} {}

  Result play() {
    set_up();
    play_with_faults();
    // Away from midnight, when the model's certificates expire.
    model_.leapt += 1h;
    follow_the_remedies();
    check_recovery();
    if (scenario_.outages) check_repair();
    return {judge_.violation(), judge_.limits_met()};
  }

 private:
  void set_up() {
    model_.encodes_secrets = scenario_.varied_key_names;
    model_.pods_are_reachable = dice_.percent(50);
    model_.servers_reload = dice_.percent(70);
    if (!scenario_.we_issue() && (scenario_.installed || dice_.percent(70))) renew_outside(sim_, home_secret);
    for (const Installation installation : scenario_.installations()) {
      Role role = right_role(installation, scenario_, model_);
      const bool has_deployment = scenario_.deployments && installation != Installation::laptop;
      if (scenario_.installed && (!has_deployment || scenario_.mounted)) {
        role.spec.mode = has_deployment ? rotation::Mode::refresh : rotation::Mode::run;
        scheduler_.launch(role);
      }
      if (!has_deployment) continue;
      role.spec.mode = rotation::Mode::run;
      role.mounts = scenario_.mounted;
      model_.deployments[installation] = {.pod_template = {.role = role}, .replicas = 1 + dice_.below(2)};
    }
    if (scenario_.installed) run_to_the_end();
    if (scenario_.installed && scenario_.backups && scenario_.deployments && dice_.percent(40))
      undo_a_revocation();
    if (scenario_.copies) outsider_.copy_secret();
    if (scenario_.moving_service && scenario_.installed && dice_.percent(50)) outsider_.move_service();
    if (scenario_.foreign_secret && dice_.percent(70)) outsider_.plant_foreign_secret();
    if (!scenario_.installed && dice_.percent(40))
      model_.target(second).presence = rotation::Presence::absent;
    for (auto& [installation, deployment] : model_.deployments)
      deployment.pod_template.role.faults = scenario_.faults;
  }

  // This takes too many steps for chance to find it often.
  void undo_a_revocation() {
    if (scenario_.has_company_ca()) outsider_.replace_company_ca();
    Role role = right_role(Installation::home, scenario_, model_);
    role.spec.mode = rotation::Mode::refresh;
    role.spec.force = scenario_.we_issue();
    role.spec.revoke = true;
    role.spec.restart = {own_deployment};
    run_alone(role);
    outsider_.restore();
  }

  /// What the refusals ask for: no old pod is left, and no revoked CA still signs.
  void follow_the_remedies() {
    model_.deployments.clear();
    model_.pods.clear();
    model_.follows_pods = false;
    for (rotation::Target& target : model_.targets) model_.create(target);
    if (!scenario_.has_company_ca()) return;
    outsider_.replace_company_ca();
    // The new CA signs no name that only a record has.
    for (const Installation installation : scenario_.installations()) {
      Role role = right_role(installation, scenario_, model_);
      if (!std::holds_alternative<rotation::CaIssuer>(role.spec.issuer)) continue;
      role.spec.mode = rotation::Mode::refresh;
      role.spec.adopt = scenario_.foreign_secret;
      for (const std::string& host : {hook, extra, two}) {
        if (!model_.leads_to(host, installation)) role.spec.forget.hosts.push_back(host);
      }
      run_alone(role);
    }
  }

  void play_with_faults() {
    const int span = std::array{3'000, 20'000, 60'000}.at(dice_.below(3));
    std::multiset<Duration> starts;
    for (int count = 3 + dice_.below(5); count > 0; --count)
      starts.insert(model_.elapsed + Duration(dice_.below(span)));
    for (;;) {
      if (scenario_.backups) outsider_.take_backup();
      scheduler_.reconcile();
      const auto due = scheduler_.next_due();
      if (!starts.empty() && (!due || *starts.begin() <= *due)) {
        model_.elapsed = std::max(model_.elapsed, starts.extract(starts.begin()).value());
        if (dice_.percent(25)) outsider_.interfere();
        scheduler_.launch(random_command(scenario_, model_, dice_));
        continue;
      }
      if (!due) return;
      const auto error = scheduler_.step();
      if (error && !scenario_.explains(*error)) judge_.fail(fmt::format("a run failed: {}", error->what()));
      if (model_.elapsed < 3min && dice_.percent(scenario_.faults)) outsider_.interfere();
    }
  }

  void run_to_the_end(bool may_fail = false) {
    for (scheduler_.reconcile(); scheduler_.next_due(); scheduler_.reconcile()) {
      if (scenario_.backups) outsider_.take_backup();
      const auto error = scheduler_.step();
      if (error && !may_fail && error->reason() != reason::interrupted)
        judge_.fail(fmt::format("a run failed with no fault: {}", error->what()));
    }
  }

  void run_alone(const Role& role, bool may_fail = false) {
    scheduler_.launch(role);
    run_to_the_end(may_fail);
  }

  const rotation::SecretState& stored_by(const Role& role) {
    return role.spec.secret_id().empty() ? model_.directory : model_.secrets[role.spec.secret_id()].stored;
  }

  bool is_trusted(const Role& role) {
    const auto& chain = stored_by(role).current.chain;
    return chain && std::ranges::all_of(role.named, [&](const rotation::TargetId& id) {
             return std::ranges::all_of(
                 model_.target(id).client_configs, [&](const rotation::ClientConfig& config) {
                   return std::ranges::count(role.spec.certificate.names, config.host) == 0 ||
                          chain->trusted_until(config.bundle, model_.now());
                 });
           });
  }

  /// Each installation's right command, and pods of the home installation whose flags differ from it.
  std::vector<Role> final_roles() {
    std::vector<Role> roles;
    for (const Installation installation : scenario_.installations()) {
      Role& role = roles.emplace_back(right_role(installation, scenario_, model_));
      role.spec.mode = dice_.percent(50) ? rotation::Mode::refresh : rotation::Mode::run;
      role.spec.adopt = scenario_.foreign_secret;
    }
    if ((!scenario_.varied_flags && !scenario_.varied_key_names) || scenario_.crossed_key_names) return roles;
    roles.front().spec.mode = rotation::Mode::run;
    for (int count = 0; count < 2; ++count)
      roles.emplace_back(random_pod(Installation::home, scenario_, model_, dice_)).faults = 0;
    return roles;
  }

  void check_recovery() {
    const std::vector<Role> roles = final_roles();
    for (const Role& role : roles) {
      run_alone(role);
      const rotation::SecretState& stored = stored_by(role);
      if (!stored.next.empty()) judge_.fail("one run did not converge");
      if (!is_trusted(role)) judge_.fail("one run did not bring trust to every target");
    }
    // The one change of key type may bring a short lifetime, which a pod with other flags then renews.
    for (const Role& role : roles) {
      if (scenario_.varied_flags) run_alone(role);
    }
    const int writes = model_.writes;
    for (const Role& role : roles) run_alone(role);
    if (model_.writes != writes) judge_.fail("a second run wrote");
  }

  void check_repair() {
    Role role = right_role(Installation::home, scenario_, model_);
    role.spec.mode = dice_.percent(50) ? rotation::Mode::refresh : rotation::Mode::run;
    (dice_.percent(50) ? role.broken_issuer : role.forbidden_target) = true;
    outsider_.reset_bundles(model_.target(dice_.one_of(role.named)));
    run_alone(role, true);
    if (!is_trusted(role)) judge_.fail("a run that failed left a bundle unrepaired");
  }

  Simulation sim_;
  Dice& dice_ = sim_.dice;
  Model& model_ = sim_.model;
  Judge& judge_ = sim_.judge;
  const Scenario scenario_{dice_};
  Outsider outsider_{sim_, scenario_};
  Scheduler scheduler_{sim_};
};

}  // namespace

Result play(std::uint64_t seed, Mutation mutation) { return Schedule(seed, mutation).play(); }

}  // namespace webhook_init::sim
