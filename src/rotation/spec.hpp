#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/clock.hpp"
#include "base/json.hpp"
#include "pki/profile.hpp"
#include "rotation/target.hpp"

/// What the user asked for. The flags are parsed into one Spec, and everything else reads that.
namespace webhook_init::rotation {

struct NamespacedName {
  std::string ns;
  std::string name;

  std::string text() const { return ns + '/' + name; }
  bool operator==(const NamespacedName&) const = default;
};

struct CertificateSpec {
  pki::Names names;
  /// Those of `names` that a certificate from elsewhere must have. Both are empty with `--host none`.
  pki::Names essential_names;
  // These three are empty if the user gave none. See `lifetime`, `renewal_time` and `key_type`.
  std::optional<Duration> validity;
  std::optional<Duration> renew_before;
  std::string key_type;
  /// What the flags set. See `profile`.
  pki::Profile profile;
};

/// A fresh CA for each certificate.
struct SelfSignedIssuer {
  static constexpr std::string_view name = "self-signed";
};

/// We sign with the user's CA.
struct CaIssuer {
  static constexpr std::string_view name = "ca";
  NamespacedName secret;
};

/// Someone else fills the Secret.
struct ExternalIssuer {
  std::string ca_file;
};

/// No flag names the issuer, and an earlier release did not record it. We repair, but never renew.
struct UnknownIssuer {};

struct IssuerRef {
  std::string group;
  std::string kind;
  std::string name;
};

/// We ask cert-manager to fill the Secret.
struct CertManagerIssuer {
  /// The user's issuer. Without one, we create a CA and its Issuer.
  std::optional<IssuerRef> ref;
  std::string common_name;
  std::string ca_file;
};

using IssuerSpec = std::variant<SelfSignedIssuer, CaIssuer, ExternalIssuer, CertManagerIssuer, UnknownIssuer>;

/// The names of the Secret's three keys, or of the three files.
struct KeyNames {
  std::string certificate;
  std::string key;
  std::string ca_bundle;
};

inline const KeyNames standard_key_names{"tls.crt", "tls.key", "ca.crt"};
inline const KeyNames certgen_key_names{"cert", "key", "ca"};
inline constexpr std::string_view next_certificate = "next.crt";
inline constexpr std::string_view next_key = "next.key";

/// Of the ConfigMap, beside the Secret, that lists the revoked CAs.
inline constexpr std::string_view revocations_name = "webhook-init-revocations";

struct SecretSpec {
  NamespacedName id;
  /// An empty name means whichever the Secret uses.
  KeyNames key_names;
  StringMap labels;
  StringMap annotations;
};

struct DirectorySpec {
  /// Empty if no files are written.
  std::string path;
  KeyNames file_names = standard_key_names;
  mode_t key_mode = 0;
};

/// Which targets to patch, and what they should hold besides the bundle.
struct TargetSpec {
  /// Those of `applied` included.
  TargetIds named;
  std::string selector;
  bool ignore_missing = false;
  /// Webhooks that an upgrade is about to add to named configurations.
  std::map<TargetId, std::set<std::string>> awaited_webhooks;
  /// The configurations from --apply and --markers.
  std::map<TargetId, json::value> applied;
  /// As the input has them, with the mutating ones first.
  std::vector<TargetId> applied_order;
  /// The clientConfig for the named CRDs. A Service without a port keeps the CRD's.
  std::optional<json::object> conversion;
  /// Older configurations to delete.
  TargetIds remove;
};

/// The manifests from --expose and --network-policy.
struct ExposeSpec {
  std::optional<json::value> service;
  std::optional<json::value> network_policy;
};

/// A Deployment, a StatefulSet or a DaemonSet in the Spec's namespace.
struct Workload {
  std::string kind;
  std::string name;

  std::strong_ordering operator<=>(const Workload&) const = default;
};

inline std::string describe(const Workload& id, const std::string& ns) {
  return id.kind + ' ' + ns + '/' + id.name;
}

/// What --forget takes out of the record.
struct ForgetSpec {
  std::vector<std::string> services;
  pki::Names hosts;
  TargetIds targets;
  std::set<Workload> workloads;
  bool selector = false;
};

enum class Mode { run, refresh, status };

/// How the flags say what a command is about.
enum class Scope {
  /// They name the Services or hosts.
  flags,
  /// They name only the Secret, and `completed_from_secret` takes the rest from its record.
  secret,
  /// For `status`: every installation in the namespace.
  ns,
  /// For `status --all`: every caBundle.
  cluster,
};

enum class Storage {
  /// A Secret that we write.
  secret,
  /// One replica, and nothing to remember.
  directory,
  /// A Secret that someone else fills. An invalid certificate in it is an error.
  external,
  /// A Secret that cert-manager fills. An invalid certificate in it is waited out.
  cert_manager,
};

struct Spec {
  Mode mode = Mode::run;
  Scope scope = Scope::flags;
  /// Of the Services and the pods.
  std::string ns;
  CertificateSpec certificate;
  IssuerSpec issuer;
  bool issuer_is_given = false;
  /// Without one, the directory is the store.
  std::optional<SecretSpec> secret;
  DirectorySpec directory;
  TargetSpec targets;
  ExposeSpec expose;

  Duration settle{};
  bool adopt = false;
  /// The Certificate of cert-manager whose Secret we take over.
  std::string replaced_certificate;
  /// What `convert` had to say, for the log and for `status`.
  std::vector<std::string> warnings;
  bool dry_run = false;
  /// For how long nothing must change before `run` ends.
  Duration linger{};
  /// A certificate that works is left to `refresh`, which can also get its successor to the pods.
  bool repair_only = false;

  // Only `refresh` sets these.
  bool force = false;
  bool revoke = false;
  /// `revoke` is set because the Secret records an unfinished revocation, and not by a flag.
  bool resumes_revocation = false;
  /// The revocation goes on with no proof from the pods.
  bool cut_off_pods = false;
  /// The workloads of --restart or --workload.
  std::vector<Workload> restart;
  /// They are restarted only if their pods cannot keep the certificate that they have.
  bool restart_if_needed = false;
  /// `restart` comes from the record, and not from a flag.
  bool restart_is_recorded = false;
  ForgetSpec forget;
  std::string touch_pods;
  std::string request_id;

  bool is_run() const { return mode == Mode::run; }
  /// Pods with old and new flags start side by side, so their flags replace no recorded setting.
  bool starts_pod() const { return is_run() && !directory.path.empty(); }
  bool is_refresh() const { return mode == Mode::refresh; }
  bool begins_revocation() const { return revoke && !resumes_revocation; }
  bool restarts() const { return !restart.empty(); }

  Storage storage() const;
  bool we_issue() const { return storage() == Storage::secret || storage() == Storage::directory; }
  /// NAMESPACE/NAME, or empty for a directory.
  std::string secret_id() const { return secret ? secret->id.text() : ""; }
  /// For messages, as in "Secret ns/name".
  std::string store_name() const { return secret ? "Secret " + secret_id() : directory.path; }
  /// For a handshake with the server.
  std::string server_name() const {
    return certificate.essential_names.empty() ? "localhost" : certificate.essential_names.front();
  }
  bool needs_cluster() const;
};

}  // namespace webhook_init::rotation
