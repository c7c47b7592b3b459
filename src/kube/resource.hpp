#pragma once

#include <array>
#include <string>
#include <string_view>

namespace webhook_init::kube {

struct Resource {
  std::string_view group;
  std::string_view plural;
  std::string_view kind;
  std::string_view version = "v1";

  std::string api_version() const {
    return std::string(group) + (group.empty() ? "" : "/") + std::string(version);
  }
};

inline constexpr Resource secrets{"", "secrets", "Secret"};
inline constexpr Resource config_maps{"", "configmaps", "ConfigMap"};
inline constexpr Resource services{"", "services", "Service"};
inline constexpr Resource pods{"", "pods", "Pod"};
inline constexpr Resource events{"", "events", "Event"};
inline constexpr Resource namespaces{"", "namespaces", "Namespace"};
inline constexpr Resource deployments{"apps", "deployments", "Deployment"};
inline constexpr Resource stateful_sets{"apps", "statefulsets", "StatefulSet"};
inline constexpr Resource daemon_sets{"apps", "daemonsets", "DaemonSet"};
inline constexpr std::array workloads{deployments, stateful_sets, daemon_sets};
inline constexpr Resource jobs{"batch", "jobs", "Job"};
inline constexpr Resource cron_jobs{"batch", "cronjobs", "CronJob"};
inline constexpr Resource network_policies{"networking.k8s.io", "networkpolicies", "NetworkPolicy"};
inline constexpr Resource certificates{"cert-manager.io", "certificates", "Certificate"};
inline constexpr Resource issuers{"cert-manager.io", "issuers", "Issuer"};
inline constexpr Resource cluster_issuers{"cert-manager.io", "clusterissuers", "ClusterIssuer"};

/// With no name, the whole collection.
struct ObjectRef {
  Resource resource;
  /// Empty for what has none.
  std::string ns;
  std::string name;
};

struct Permission {
  ObjectRef object;
  std::string verb;
};

/// As in "Secret system/webhook-tls".
std::string describe(const ObjectRef& object);

}  // namespace webhook_init::kube
