#pragma once

#include <string>
#include <vector>

#include "sim/dice.hpp"
#include "sim/model.hpp"

namespace webhook_init::sim {

/// What can happen in one schedule. Each has only some of it: with everything at once, most runs would just
/// be refused.
struct Scenario {
  explicit Scenario(Dice& dice);

  /// The chance, in percent, of each kind of fault at each request.
  int faults;
  /// It begins with a working webhook.
  bool installed;
  /// Of the home installation. The neighbour shares a CA of the company's.
  rotation::IssuerSpec issuer;
  bool neighbour;
  /// The neighbour may take over a Service.
  bool moving_service;
  /// The home Secret may be copied to the staging namespace.
  bool copies;
  bool laptop;
  bool backups;
  bool deployments;
  /// Their pods mount the Secret, and have no initContainer.
  bool mounted;
  /// The Secret is someone else's, at first or later.
  bool foreign_secret;
  bool wrong_flags;
  /// --validity and --key-type differ between runs, or are omitted.
  bool varied_flags;
  /// So do the names of the Secret's keys.
  bool varied_key_names;
  /// A flag may name the key of another part.
  bool crossed_key_names;
  /// By an outsider or by `uninstall`.
  bool deleted_targets;
  /// Of the issuer, or of the right to read a target.
  bool outages;

  bool we_issue() const;
  bool has_company_ca() const { return !std::holds_alternative<rotation::SelfSignedIssuer>(issuer); }
  std::vector<Installation> installations() const;
  /// Whether something in this scenario is a good reason to exit 1 with `error`.
  bool explains(const Error& error) const;
};

/// `run`, with all the installation's Services and targets.
Role right_role(Installation installation, const Scenario& scenario, const Model& model);

/// A pod's `run`, from one of several releases whose flags differ.
Role random_pod(Installation installation, const Scenario& scenario, const Model& model, Dice& dice);

/// Any command of any installation, with right flags or wrong.
Role random_command(const Scenario& scenario, const Model& model, Dice& dice);

/// As a command line, for the log.
std::string command_line(const Role& role);

}  // namespace webhook_init::sim
