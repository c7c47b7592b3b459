#pragma once

#include "convert/certificate_fields.hpp"
#include "convert/job_options.hpp"

namespace webhook_init::convert {

/// The command line of each Job for one Certificate.
class Arguments {
 public:
  /// The install Job logs and records `warnings`.
  Arguments(const Replacement& replacement, CertificateFields fields, Words warnings,
            const JobOptions& options);

  const Replacement& replacement() const { return replacement_; }
  const CertificateFields& fields() const { return fields_; }

  /// The first of two Jobs, for a Secret that is needed before its targets exist.
  Words install_secret() const;
  Words install() const;
  /// After all else of a deploy has been applied.
  Words inject() const;
  Words repair() const;
  Words refresh() const;
  Words status() const;
  Words revoke() const;

  /// A revocation needs proof from the pods, which only a CA may well not have.
  bool can_revoke() const { return replacement_.is_lasting_ca || !replacement_.workloads.empty(); }

  /// All that any of the Jobs does. Refuses the Certificate if a Job would refuse its flags.
  rotation::Spec widest_spec() const;

 private:
  Words flag_from(std::string_view flag, std::string_view pointer) const;
  Words shared_flags() const;
  Words install_flags() const;
  Words selector() const;
  Words awaited_webhooks() const;
  Words refresh_flags(std::string_view workload_flag) const;

  const Replacement& replacement_;
  CertificateFields fields_;
  Words warnings_;
  const JobOptions& options_;
};

}  // namespace webhook_init::convert
