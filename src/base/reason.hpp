#pragma once

#include <string>
#include <string_view>

namespace webhook_init {

/// A code for programs and alerts. Messages may be reworded, but a released code never changes its meaning.
struct Reason {
  std::string_view code;
  /// For an Error that has no more precise one.
  std::string_view remedy;

  bool operator==(const Reason& other) const { return code == other.code; }
};

/// A problem or a warning.
struct Finding {
  Reason reason;
  std::string message;

  /// With `subject` before the message.
  Finding about(const std::string& subject) const { return {reason, subject + ": " + message}; }
};

/// docs/troubleshooting.md explains each.
namespace reason {

// The stored certificate.
inline constexpr Reason certificate_missing{"CertificateMissing"};
inline constexpr Reason certificate_invalid{"CertificateInvalid"};
inline constexpr Reason certificate_expired{"CertificateExpired"};
inline constexpr Reason certificate_not_yet_valid{"CertificateNotYetValid"};
inline constexpr Reason certificate_untrusted{"CertificateUntrusted"};
inline constexpr Reason certificate_revoked{"CertificateRevoked"};
inline constexpr Reason name_missing{"NameMissing"};
inline constexpr Reason renewal_due{"RenewalDue"};
inline constexpr Reason renewal_forced{"RenewalForced"};
inline constexpr Reason renewal_unfinished{"RenewalUnfinished"};
inline constexpr Reason certificate_renewed{"CertificateRenewed"};
inline constexpr Reason revocation_unfinished{"RevocationUnfinished"};
inline constexpr Reason ca_revoked{"CaRevoked"};
inline constexpr Reason issuer_changed{"IssuerChanged"};
inline constexpr Reason lifetime_too_long{"LifetimeTooLong"};
inline constexpr Reason key_type_changed{"KeyTypeChanged"};
inline constexpr Reason profile_changed{"ProfileChanged"};
inline constexpr Reason keystore_outdated{"KeystoreOutdated"};
inline constexpr Reason left_to_refresh{"LeftToRefresh"};
inline constexpr Reason secret_immutable{"SecretImmutable"};

// The issuer.
inline constexpr Reason ca_expiring{"CaExpiring"};
inline constexpr Reason issuer_not_ready{"IssuerNotReady"};
inline constexpr Reason issuer_failed{"IssuerFailed"};

// The targets.
inline constexpr Reason bundle_empty{"BundleEmpty"};
inline constexpr Reason bundle_untrusted{"BundleUntrusted"};
inline constexpr Reason bundle_invalid{"BundleInvalid"};
inline constexpr Reason bundle_expired{"BundleExpired"};
inline constexpr Reason bundle_expiring{"BundleExpiring"};
inline constexpr Reason revoked_ca_trusted{"RevokedCaTrusted"};
inline constexpr Reason foreign_ca{"ForeignCa"};
inline constexpr Reason old_key_trusted{"OldKeyTrusted"};
inline constexpr Reason key_kept{"KeyKept"};
inline constexpr Reason revoked_ca_stored{"RevokedCaStored"};
inline constexpr Reason ca_dropped{"CaDropped"};
inline constexpr Reason target_missing{"TargetMissing"};
inline constexpr Reason target_misdirected{"TargetMisdirected"};
inline constexpr Reason target_failed{"TargetFailed"};
inline constexpr Reason target_forbidden{"TargetForbidden"};
inline constexpr Reason target_out_of_reach{"TargetOutOfReach"};
inline constexpr Reason target_forgotten{"TargetForgotten"};
inline constexpr Reason target_empty{"TargetEmpty"};
inline constexpr Reason no_targets{"NoTargets"};
inline constexpr Reason service_missing{"ServiceMissing"};
inline constexpr Reason wildcard_only{"WildcardOnly"};
inline constexpr Reason webhook_blocks_itself{"WebhookBlocksItself"};
inline constexpr Reason conflicting_manager{"ConflictingManager"};
inline constexpr Reason cainjector_active{"CainjectorActive"};

// The pods.
inline constexpr Reason probe_failed{"ProbeFailed"};
inline constexpr Reason pods_outdated{"PodsOutdated"};
inline constexpr Reason pods_cut_off{"PodsCutOff"};
inline constexpr Reason no_pods_matched{"NoPodsMatched"};
inline constexpr Reason copy_not_renewed{"CopyNotRenewed"};

// Other objects.
inline constexpr Reason service_changed{"ServiceChanged"};
inline constexpr Reason object_kept{"ObjectKept"};
inline constexpr Reason target_left_behind{"TargetLeftBehind"};

// For `convert`.
inline constexpr Reason field_not_kept{"FieldNotKept"};
inline constexpr Reason cert_manager_mentioned{"CertManagerMentioned"};
inline constexpr Reason conversion_warning{"ConversionWarning"};
inline constexpr Reason install_order{"InstallOrder"};

// The run itself.
inline constexpr Reason work_unfinished{"WorkUnfinished"};
inline constexpr Reason run_failed{"RunFailed"};
inline constexpr Reason secret_unusable{"SecretUnusable"};
inline constexpr Reason would_wait{"WouldWait"};
inline constexpr Reason clock_skew{"ClockSkew"};
inline constexpr Reason api_server_warning{"ApiServerWarning"};
inline constexpr Reason api_server_unverified{"ApiServerUnverified"};
inline constexpr Reason service_account_ca_missing{"ServiceAccountCaMissing"};
inline constexpr Reason kubeconfig_empty{"KubeconfigEmpty"};
inline constexpr Reason cleanup_failed{"CleanupFailed"};
inline constexpr Reason suspicious_flag{"SuspiciousFlag"};
inline constexpr Reason suspicious_input{"SuspiciousInput"};

// Errors alone.
inline constexpr Reason usage_invalid{"UsageInvalid", "Correct the command line; --help lists the flags"};
inline constexpr Reason input_invalid{"InputInvalid",
                                      "Correct the file or the object that the message names"};
inline constexpr Reason limit_exceeded{"LimitExceeded", "Reduce what the message names"};
inline constexpr Reason file_inaccessible{"FileInaccessible",
                                          "Check the path, its permissions and the free space"};
inline constexpr Reason cluster_access_invalid{"ClusterAccessInvalid",
                                               "Correct the kubeconfig, the credentials or the proxy"};
inline constexpr Reason connection_failed{"ConnectionFailed",
                                          "Check the server's address and CA, and any proxy"};
inline constexpr Reason permission_denied{"PermissionDenied", "Grant what `webhook-init rbac` prints"};
inline constexpr Reason request_refused{"RequestRefused",
                                        "Fix the cause that the API server gives, and run this again"};
inline constexpr Reason timed_out{"TimedOut",
                                  "Fix what it was waiting for, or raise --timeout, and run this again"};
inline constexpr Reason interrupted{"Interrupted", "Run this again"};
inline constexpr Reason issuer_invalid{"IssuerInvalid", "Correct the issuer, or its flags"};
inline constexpr Reason not_owned{"NotOwned", "Give ours another name, or remove the other object"};
inline constexpr Reason conversion_refused{"ConversionRefused",
                                           "Change the manifests or the flags as the message says"};
inline constexpr Reason record_invalid{"RecordInvalid"};
inline constexpr Reason record_insufficient{"RecordInsufficient"};
inline constexpr Reason proof_missing{"ProofMissing"};
inline constexpr Reason ca_still_signs{"CaStillSigns"};
inline constexpr Reason workload_unusable{"WorkloadUnusable"};
inline constexpr Reason restart_reverted{"RestartReverted"};
inline constexpr Reason rollout_stalled{"RolloutStalled"};
inline constexpr Reason internal_error{"InternalError", "Run this again, and report it if it fails again"};

}  // namespace reason
}  // namespace webhook_init
