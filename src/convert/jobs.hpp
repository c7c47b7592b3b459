#pragma once

#include "convert/certificate_fields.hpp"

namespace webhook_init::convert {

/// The Spec that `refresh` would make of these flags. It throws a UsageError for those that it refuses.
using ParseFlags = std::function<rotation::Spec(const std::vector<std::string>& flags)>;

struct JobOptions {
  std::string image;
  /// As `default_values` has them.
  json::value values;
  ParseFlags parse_flags;

  /// Of every object that we add, other than pods.
  StringMap labels() const;
  StringMap pod_labels() const;
};

/// The account, its roles, any policies, the Jobs and the CronJobs. The install Job logs and records
/// `warnings`.
std::vector<json::value> objects_for(const Replacement& replacement, const CertificateFields& fields,
                                     const std::vector<std::string>& warnings, const JobOptions& options);

}  // namespace webhook_init::convert
