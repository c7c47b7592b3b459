#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/write_error.hpp"
#include "pki/issue.hpp"
#include "rotation/injection.hpp"
#include "rotation/state.hpp"

/// What the protocol needs from outside. Reads are retried until they succeed or throw; a write is sent once,
/// and only takes effect if the object still has the version that was read.
namespace webhook_init::rotation {

class Targets {
 public:
  using OnWritten = std::function<void(const Change& change, std::string resource_version)>;

  virtual ~Targets() = default;

  /// Those that the flags name or select, and `known_targets`.
  virtual std::vector<Target> read(const TargetIds& known_targets) = 0;
  /// Some of those that `read` has returned. Each keeps its origin.
  virtual void read_again(std::span<Target* const> targets) = 0;
  /// Every target in the cluster with these labels, or with any. Throws an Error if they cannot be listed.
  virtual std::vector<Target> list(const std::string& selector) = 0;
  /// Tries every change, and returns the worst WriteError.
  virtual std::optional<WriteError> write(const std::vector<Target>& targets, std::span<const Change> changes,
                                          const OnWritten& written) = 0;
};

class Store {
 public:
  virtual ~Store() = default;

  virtual SecretState read() = 0;
  /// On success, `stored` has its new version.
  virtual std::optional<WriteError> write(SecretState& stored) = 0;
};

class Revocations {
 public:
  virtual ~Revocations() = default;

  virtual RevocationList read() = 0;
  /// Other runs only add entries too, so this needs no version of `list`, but only whether it exists.
  virtual std::optional<WriteError> add(const RevocationList& list,
                                        const std::vector<RevokedCa>& entries) = 0;
};

class Pods {
 public:
  virtual ~Pods() = default;

  virtual PodsState read(PodDetail detail) = 0;
  /// What the server at HOST:PORT presents, if it answers.
  virtual std::optional<pki::Chain> probe(const std::string& address) = 0;
  virtual std::optional<WriteError> restart(const WorkloadState& workload, const Stamp& stamp) = 0;
};

class Issuer {
 public:
  virtual ~Issuer() = default;

  virtual IssuerStatus read(Time now) = 0;
  /// Makes the writes for which `read` set `needs_request`.
  virtual std::optional<WriteError> request() { return std::nullopt; }
  /// Signs with the CA that `read` last found.
  virtual pki::Issued issue(const pki::Request& request) = 0;
};

enum class EventType { normal, warning };

/// Collects what is worth a Kubernetes Event on the Secret.
class Events {
 public:
  virtual ~Events() = default;

  /// With the Secret's UID each time it is seen to be ours, and with an empty one otherwise.
  virtual void set_subject(const std::string& uid) = 0;
  virtual void record(EventType type, Finding finding) = 0;
};

struct Ports {
  Targets& targets;
  Store& store;
  Issuer& issuer;
  /// The API server's time.
  std::function<Time()> now;
  /// These two are null if there is no Secret.
  Revocations* revocations = nullptr;
  Pods* pods = nullptr;
  // These carry out the steps of their names.
  std::function<void(const State&, const Spec&)> check_permissions;
  std::function<std::optional<WriteError>(const State&)> prepare;
  std::function<void(const State&)> deliver;
  Events* events = nullptr;
};

}  // namespace webhook_init::rotation
