#pragma once

#include "convert/job_options.hpp"

namespace webhook_init::convert {

/// A part of the chart's files/jobs.yaml.
const json::value& fixed(std::string_view part);

/// Of every object that we add, other than pods.
StringMap object_labels(const JobOptions& options);
StringMap pod_labels(const JobOptions& options);

/// The objects of one namespace, shaped as the library chart shapes its own.
class Shapes {
 public:
  Shapes(const JobOptions& options, std::string ns, std::string account)
      : options_(options), ns_(std::move(ns)), account_(std::move(account)) {}

  json::object object(std::string_view version, std::string_view kind, const std::string& name,
                      const json::object& rest) const;

  /// `args` begin with the command.
  json::object container(const Words& args) const;
  /// With --force, once for each Job however often its pod is retried.
  json::object forcing_container(const Words& args) const;
  json::object job_spec(json::array containers) const;

  /// A Job cannot be changed, so its name ends in a hash of its spec and of `inputs`.
  json::object job(const std::string& prefix, json::object spec, const std::string& inputs) const;
  /// `kind` and `job_kind` name the parts of jobs.yaml for the CronJob and its Jobs. The second may be empty.
  json::object cron_job(const std::string& name, const json::object& timing, std::string_view kind,
                        std::string_view job_kind, const json::object& job_spec) const;

 private:
  json::object resources(bool rsa) const;

  const JobOptions& options_;
  std::string ns_;
  std::string account_;
};

json::object& annotations_of(json::value& object);
/// Those of a part of jobs.yaml, other than any that the user has set.
void add_annotations(json::value& object, std::string_view part);

}  // namespace webhook_init::convert
