#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/process.hpp"
#include "sim/scenario.hpp"

namespace webhook_init::sim {

/// People, deploy tools and other controllers.
class Outsider {
 public:
  Outsider(Simulation& sim, const Scenario& scenario) : sim_(sim), model_(sim.model), scenario_(scenario) {}

  /// Does one thing that the scenario allows.
  void interfere();
  /// Of the whole cluster, if anything has been written since the last.
  void take_backup();
  void plant_foreign_secret();
  void move_service();
  void copy_secret();
  /// Any of the objects in any of the backups.
  void restore();
  void replace_company_ca();
  void evict_pod();
  /// Deletes the second configuration, or creates it again.
  void toggle_target();
  void reset_bundles(rotation::Target& target);

 private:
  struct Backup {
    std::map<std::string, Secret> secrets;
    std::vector<rotation::Target> targets;
    std::map<std::string, rotation::RevocationList> revocations;
    std::map<Installation, Deployment> deployments;
  };

  void restore_target(const rotation::Target& backup);
  void strip_record();
  void renew_at_issuer();
  std::string some_secret();
  void replace_secret(const std::string& name, Secret secret);
  void delete_secret();
  void reset_some_bundles() { reset_bundles(sim_.dice.one_of(model_.targets)); }
  void create_or_edit_target();
  void let_days_pass();
  void upgrade_deployment();

  Simulation& sim_;
  Model& model_;
  const Scenario& scenario_;
  std::vector<Backup> backups_;
  int writes_at_backup_ = -1;
};

}  // namespace webhook_init::sim
