#pragma once

#include <array>
#include <compare>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "pki/bundle.hpp"

/// A target is an object that holds caBundles. Each of them is in a clientConfig.
namespace webhook_init::rotation {

enum class Kind { validating, mutating, crd, apiservice };

/// Flags, help, requests, RBAC and the Secret's record all follow from this row.
struct TargetKind {
  Kind kind;
  /// The flag without its dashes. The Secret's record uses it too, so it never changes.
  std::string_view flag;
  std::string_view help;
  std::string_view api_group;
  std::string_view resource;
  std::string_view name;
  /// The JSON Pointer of the object that holds the caBundle, and the Service or the URL.
  std::string_view client_config;
  /// `client_config` starts from each item of `webhooks`, not from the top.
  bool has_webhooks = false;
};

inline constexpr auto target_kinds = std::to_array<TargetKind>({
    {Kind::validating, "validating", "ValidatingWebhookConfigurations", "admissionregistration.k8s.io",
     "validatingwebhookconfigurations", "ValidatingWebhookConfiguration", "/clientConfig", true},
    {Kind::mutating, "mutating", "MutatingWebhookConfigurations", "admissionregistration.k8s.io",
     "mutatingwebhookconfigurations", "MutatingWebhookConfiguration", "/clientConfig", true},
    {Kind::crd, "crd", "CRDs with a conversion webhook", "apiextensions.k8s.io", "customresourcedefinitions",
     "CustomResourceDefinition", "/spec/conversion/webhook/clientConfig"},
    {Kind::apiservice, "apiservice", "APIServices", "apiregistration.k8s.io", "apiservices", "APIService",
     "/spec"},
});

const TargetKind& target_kind(Kind kind);
/// By a manifest's `kind`. Null for a kind that holds no caBundle.
const TargetKind* find_target_kind(std::string_view name);

struct TargetId {
  Kind kind;
  std::string name;

  std::strong_ordering operator<=>(const TargetId&) const = default;
};
using TargetIds = std::set<TargetId>;

std::string describe(const TargetId& id);
/// As in `validating/hook`.
std::string stored_name(const TargetId& id);

/// Which new pods a webhook refuses while it is down.
struct PodSelectors {
  json::value namespace_selector;
  json::value object_selector;
};

/// One place that holds a caBundle.
struct ClientConfig {
  /// The webhook's name. A CRD or an APIService has one clientConfig, with no name.
  std::string name;
  /// The name that the API server verifies.
  std::string host;
  /// Where it points, for people.
  std::string address;
  /// Of the Service.
  int port = 443;
  pki::Bundle bundle;
  /// Why it needs a write even if the bundle is complete.
  std::string defect;
  std::vector<Finding> warnings;
  /// When the bundle was last written, if the object says.
  std::optional<Time> written_at;
  std::optional<PodSelectors> refuses_pods;
};

/// The `ClientConfig::defect` of an APIService that verifies nothing.
inline constexpr std::string_view skips_verification = "insecureSkipTLSVerify";

/// `known` is a target that only the record names, or that a search has found.
enum class Origin { named, selected, known };
/// `no_webhook` is a CRD that converts nothing, or an applied configuration with no webhooks.
enum class Presence { present, absent, forbidden, no_webhook };

/// An object with all its clientConfigs, ours or not.
struct Target {
  TargetId id;
  Origin origin = Origin::named;
  Presence presence = Presence::present;
  /// The selector matches it; it may be named too.
  bool labelled = false;
  std::string resource_version;
  /// Someone has changed it since it was created.
  bool edited = false;
  Time created_at;
  std::vector<ClientConfig> client_configs;
  /// What a write will do besides setting bundles; `client_configs` shows the object as it will be then.
  std::string pending;
  /// Webhooks with a URL that this write would remove or point elsewhere.
  std::vector<ClientConfig> overwritten;
  /// Why the run must fail, once the other targets are repaired.
  std::optional<Error> error;
};

/// The JSON Pointer of the object that holds the caBundle with this index.
std::string client_config_pointer(Kind kind, std::size_t index);

/// The name that the API server verifies when it calls `client_config`; empty if it calls nothing.
std::string host_of(const json::value& client_config);
std::string address_of(const json::value& client_config);

/// Empty for a CRD without a conversion webhook.
std::vector<ClientConfig> client_configs_of(Kind kind, const json::value& object);

}  // namespace webhook_init::rotation
