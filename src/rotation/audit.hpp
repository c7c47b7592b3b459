#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rotation/revocation_list.hpp"
#include "rotation/target.hpp"

/// What `status --all` makes of a caBundle, whoever manages it. It sees no certificate of any server.
namespace webhook_init::rotation {

enum class Severity { problem, warning, none };

struct AuditedBundle {
  TargetId id;
  std::string webhook;
  /// NAMESPACE/NAME. At most one of these two is set, and neither for a local APIService.
  std::string service;
  std::string url;
  std::string failure_policy;
  /// Who last wrote the caBundle, if the object says.
  std::string writer;
  std::size_t ca_count = 0;
  /// When the last of its CAs ends.
  std::optional<Time> not_after;
  /// That of its first problem: `revoked`, `empty`, `unreadable`, `expired`, `not-yet-valid` or
  /// `service-missing`. Otherwise `ok`, `expiring`, or for a bundle that is not needed `system-roots`,
  /// `unverified` or `local`.
  std::string_view state;
  std::vector<Finding> problems;
  std::vector<Finding> warnings;

  Severity severity() const;
};

/// By namespace.
using RevocationLists = std::map<std::string, RevocationList>;

/// Fills in what follows from `config`. The rest of `row` must be set.
AuditedBundle audit(AuditedBundle row, const ClientConfig& config, Time now,
                    const RevocationLists& lists = {});

/// For an audited row whose Service does not exist.
void add_missing_service(AuditedBundle& row);

/// Worst first, and then those that end soonest.
void sort_by_urgency(std::vector<AuditedBundle>& rows);

}  // namespace webhook_init::rotation
