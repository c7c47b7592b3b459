#pragma once

#include "rotation/ports.hpp"
#include "sim/process.hpp"

/// The protocol's ports, on the model.
namespace webhook_init::sim {

class SecretStore final : public rotation::Store {
 public:
  explicit SecretStore(Process& process) : process_(process), sim_(process.sim) {}

  rotation::SecretState read() override {
    return sim_.mutation == Mutation::secret_read_first ? last_.stored : fetch();
  }
  std::optional<WriteError> write(rotation::SecretState& stored) override;

  rotation::SecretState fetch();
  const rotation::SecretState& last_read() const { return last_.stored; }

 private:
  void distort_read(rotation::SecretState& stored) const;
  json::object patch_for(const rotation::SecretState& stored) const;

  Process& process_;
  Simulation& sim_;
  adapters::Contents last_;
  std::string decoded_version_;
};

/// The laptop's, whose lock it holds while it lives, or else an empty one that no server reads.
class DirectoryStore final : public rotation::Store {
 public:
  explicit DirectoryStore(Process& process);
  ~DirectoryStore() override;

  rotation::SecretState read() override { return stored_; }
  std::optional<WriteError> write(rotation::SecretState& stored) override;
  void write_files(const rotation::SecretState& stored);

 private:
  Process& process_;
  bool is_laptops_;
  rotation::SecretState stored_;
};

class Targets final : public rotation::Targets {
 public:
  /// `store` is null for a directory.
  Targets(Process& process, SecretStore* store) : process_(process), sim_(process.sim), store_(store) {}

  std::vector<rotation::Target> read(const rotation::TargetIds& known_targets) override;
  void read_again(std::span<rotation::Target* const> targets) override;
  std::vector<rotation::Target> list(const std::string& selector) override;
  std::optional<WriteError> write(const std::vector<rotation::Target>& targets,
                                  std::span<const rotation::Change> changes,
                                  const OnWritten& written) override;

 private:
  rotation::Target fetch(const rotation::TargetId& id);
  void apply(const rotation::Change& change, rotation::Target& live);

  Process& process_;
  Simulation& sim_;
  SecretStore* store_;
};

class Revocations final : public rotation::Revocations {
 public:
  explicit Revocations(Process& process) : process_(process) {}

  rotation::RevocationList read() override;
  std::optional<WriteError> add(const rotation::RevocationList& list,
                                const std::vector<rotation::RevokedCa>& entries) override;

 private:
  Process& process_;
};

class Issuer final : public rotation::Issuer {
 public:
  Issuer(Process& process, const rotation::Spec& spec) : process_(process), spec_(spec) {}

  rotation::IssuerStatus read(Time now) override;
  std::optional<WriteError> request() override;
  pki::Issued issue(const pki::Request& request) override;

 private:
  Process& process_;
  const rotation::Spec& spec_;
  std::optional<int> company_ca_;
};

}  // namespace webhook_init::sim
