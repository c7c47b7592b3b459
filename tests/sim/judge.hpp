#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "rotation/reconcile.hpp"
#include "sim/model.hpp"

namespace webhook_init::sim {

/// The cases in which no run can keep a promise, or even know that it should refuse. CONTRIBUTING.md
/// says why.
enum class Limit {
  /// A Secret is deleted or restored after a run has read it, and that run's write to another object, or its
  /// creation of the Secret, arrives all the same.
  secret_replaced_in_flight,
  /// The record has lost a Service or a target, or no run has ever named it, and a run that cannot find it
  /// omits it too.
  unknown_to_record_and_flags,
};

/// Knows the promises and who really serves what, but not the protocol. It is told of each change to the
/// model.
class Judge {
 public:
  explicit Judge(Model& model) : model_(model) {}

  /// The first broken promise.
  const std::string& violation() const { return violation_; }
  const std::set<Limit>& limits_met() const { return limits_met_; }
  void fail(std::string promise);

  // What runs do.
  void on_start(const Role& role);
  void on_secret_written(const Role& role, const Sight& sight, const Secret& before);
  void on_secret_uninstalled(const std::string& name, const Secret& before);
  void on_target_written(const Role& role, const Sight& sight, const rotation::Target& before);
  void on_listed(const Role& role, const Sight& sight, const std::vector<rotation::RevokedCa>& entries);
  /// A run has exited 0. `pod` is null for a Job.
  void on_success(const Role& role, const Sight& sight, const rotation::Outcome& outcome, const Pod* pod);

  // What others do.
  void on_issued_outside(const std::string& name, const pki::Names& names) {
    named_hosts_[name].insert(names.begin(), names.end());
  }
  void on_secret_replaced(const std::string& name) { secret_replaced_[name] = ++model_.serial; }
  void on_target_replaced(const rotation::TargetId& id) { target_replaced_[id] = ++model_.serial; }
  void on_list_replaced();

 private:
  /// An entry of the model, where none ever moves.
  using ConfigPointer = const rotation::ClientConfig*;

  /// A CA that a run has taken from an entry, and what the design then allows.
  struct Removal {
    pki::Certificate ca;
    /// The user has said to cut pods off.
    bool cut_off;
    /// It was revoked and has come back, though not into this Secret: it goes at once.
    bool at_once;
    /// This Secret was replaced after the run had last read it.
    bool overtaken;
    std::string secret;
  };

  struct Entry {
    const rotation::Target* target;
    ConfigPointer config;
  };

  /// The entries of present targets that lead to this installation's pods.
  std::vector<Entry> entries_of(Installation installation) const;
  bool works(const pki::Chain& chain, const rotation::ClientConfig& config) const;
  bool is_unseen(const rotation::TargetId& id, const Sight& sight) {
    return target_replaced_[id] > sight.of(id);
  }
  bool is_handed_over(const rotation::SecretState& stored) const;
  bool is_allowed_to_fail(const pki::Chain& chain, const std::string& secret, ConfigPointer config);

  void check_omitted_flags(const Role& role, const Secret& before, const rotation::SecretState& after);
  void check_dropped_cas(const Role& role, const pki::Bundle& dropped);
  void check_promotion(const Role& role, const Sight& sight, const Secret& before, const pki::Chain& chain);
  void fail_promotion(std::string promise, const Role& role, const Sight& sight, const Secret& before,
                      const Entry& entry);
  void check_trust_kept(const rotation::ClientConfig& config, const rotation::ClientConfig& before);
  void check_revoked(const Role& role, const Sight& sight, const rotation::Outcome& outcome);
  void remember_flags(const Role& role, Secret& secret);

  Model& model_;
  std::string violation_;
  std::set<Limit> limits_met_;
  std::map<ConfigPointer, std::map<std::string, Duration>> first_added_;
  std::map<ConfigPointer, std::vector<Removal>> removals_;
  /// Every host that a run with this Secret has named.
  std::map<std::string, std::set<std::string>> named_hosts_;
  /// By a run that wrote the Secret or succeeded. One that was refused has told nobody.
  std::map<std::string, rotation::TargetIds> named_targets_;
  // By `Model::serial`.
  std::map<std::string, int> secret_replaced_;
  std::map<rotation::TargetId, int> target_replaced_;
  /// When a run last wrote it from a Secret that had been deleted or restored since its reading.
  std::map<rotation::TargetId, int> stale_write_;
  /// The entries of the lists since they were last restored, each with its namespace.
  struct Listing {
    std::string ns;
    rotation::RevocationList entry;
    int serial;
  };
  std::vector<Listing> listings_;
  /// The `key_id` of each CA that --cut-off-pods has listed.
  std::set<std::string> cut_off_;
  /// The CAs that runs with --adopt have taken over or published.
  pki::Bundle adopted_;

  bool was_listed_by(int serial, const pki::Certificate& ca, const std::string& host, const Role& role) const;
};

}  // namespace webhook_init::sim
