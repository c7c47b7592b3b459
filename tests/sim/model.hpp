#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/certificate_pool.hpp"
#include "sim/role.hpp"
#include "sim/secret.hpp"

namespace webhook_init::sim {

using namespace std::chrono_literals;

inline const std::string hook = "hook.ns.svc";
/// The home installation's second Service, until it moves to the neighbour.
inline const std::string extra = "extra.ns.svc";
inline const std::string two = "two.ns.svc";
inline const std::string staging_hook = "hook.staging.svc";
inline const std::string laptop_host = "laptop.example.com";

inline const std::string home_secret = "ns/hook-tls";
inline const std::string neighbour_secret = "ns/two-tls";
inline const std::string staging_secret = "staging/hook-tls";

inline const rotation::TargetId shared{rotation::Kind::validating, "shared"};
inline const rotation::TargetId second{rotation::Kind::mutating, "second"};
inline const rotation::TargetId converted{rotation::Kind::crd, "converted"};
inline const rotation::TargetId staging{rotation::Kind::validating, "staging"};

/// How far a run's idea of the time may be from the verifying API server's.
inline constexpr std::chrono::seconds widest_skew = 60s;
/// How long an API server may take to see a new bundle.
inline constexpr Duration propagation = 1s;

struct PodTemplate {
  /// Of the initContainer.
  Role role;
  /// By Secret.
  std::map<std::string, rotation::Stamp> stamps;
  /// Differs between any two templates.
  int revision = 0;
};

struct Pod {
  int id = 0;
  /// Whose Deployment controls it, if any.
  std::optional<Installation> owner;
  PodTemplate pod_template;
  Time created_at;
  std::optional<Time> started_at;
  /// It serves until then.
  std::optional<Duration> ends_at;
  bool is_terminating = false;
  /// What it serves, and since when by `Model::serial`.
  std::optional<pki::Chain> chain;
  int got_chain = 0;

  const std::string& ns() const { return pod_template.role.spec.ns; }
  std::string secret() const { return pod_template.role.spec.secret_id(); }
};

struct Deployment {
  PodTemplate pod_template;
  int replicas = 1;
};

/// The cluster's objects and its time.
struct Model {
  Model();

  Duration elapsed{};
  /// Whole days that pass in an instant, so that certificates become due and expire.
  std::chrono::seconds leapt{};
  std::vector<rotation::Target> targets;
  /// Whose pods each Service or host leads to.
  std::map<std::string, Installation> backends;
  /// By NAMESPACE/NAME.
  std::map<std::string, Secret> secrets;
  /// By namespace.
  std::map<std::string, rotation::RevocationList> revocations;
  /// Which of its lasting CAs the company signs with.
  int company_ca = 0;
  /// Secrets go through the real format.
  bool encodes_secrets = false;
  std::map<Installation, Deployment> deployments;
  std::list<Pod> pods;
  bool pods_are_reachable = false;
  bool servers_reload = false;
  /// Otherwise a `run` gets no pod, and leaves no server behind.
  bool follows_pods = true;
  /// The laptop's files.
  rotation::SecretState directory;
  bool directory_locked = false;
  CertificatePool certificates;
  int writes = 0;
  int serial = 0;

  Time now() const;
  rotation::Target& target(const rotation::TargetId& id);
  /// Null once it is gone.
  Pod* pod(int id);
  bool leads_to(const std::string& host, Installation installation) const;
  /// The installation whose right Secret this is, or else `user`.
  static Installation owner_of(const std::string& secret, Installation user);
  void serve(Pod& pod, std::optional<pki::Chain> chain);
  /// False if the pod's Secret has no certificate.
  bool mount(Pod& pod);
  void end_within(Pod& pod, Duration grace);
  void create(rotation::Target& target);
  void bump_version(rotation::Target& target) { target.resource_version = std::to_string(++serial); }
  void put_secret(const std::string& name, Secret secret, bool changes_data);
};

}  // namespace webhook_init::sim
