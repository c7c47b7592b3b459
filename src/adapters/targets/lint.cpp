#include "adapters/targets/lint.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "adapters/targets/bundle_field.hpp"
#include "kube/managed_fields.hpp"
#include "kube/request.hpp"
#include "manifests/exemption.hpp"
#include "manifests/webhook_matching.hpp"
#include "rotation/annotations.hpp"
#include "rotation/target.hpp"

namespace webhook_init::adapters {
namespace {

struct Namespace {
  std::string name;
  Labels labels;
};

Namespace namespace_named(const std::string& name, const NamespaceLabels& labels) {
  return {name, labels.contains(name) ? Labels{labels.at(name)} : labels_from_name(name)};
}

bool has_our_condition(const json::value& webhook) {
  return std::ranges::any_of(array_at(webhook, "/matchConditions"), manifests::is_exemption);
}

bool has_other_conditions(const json::value& webhook) {
  return !std::ranges::all_of(array_at(webhook, "/matchConditions"), manifests::is_exemption);
}

bool covers(const json::value& webhook, const kube::Resource& resource, std::string_view operation,
            const Namespace& ns) {
  return !ns.name.empty() && manifests::fails_closed_on(webhook, resource, operation) &&
         selects(object_at(webhook, "/namespaceSelector"), ns.labels).value_or(false);
}

/// An object selector or a match condition of the author's is taken to be the exemption.
bool blocks(const json::value& webhook, const kube::Resource& resource, std::string_view operation,
            const Namespace& ns) {
  return covers(webhook, resource, operation, ns) &&
         object_at(webhook, "/objectSelector/matchLabels").empty() &&
         array_at(webhook, "/objectSelector/matchExpressions").empty() && !has_other_conditions(webhook);
}

/// An author's exemption is for the server's pods, and ours have other labels.
bool blocks_repair(const json::value& webhook, const Namespace& ns) {
  const Labels ours{{{"app.kubernetes.io/name", "webhook-init"}}};
  return find_at(webhook, "/clientConfig/service") != nullptr &&
         (covers(webhook, kube::pods, "CREATE", ns) || covers(webhook, kube::jobs, "CREATE", ns)) &&
         selects(object_at(webhook, "/objectSelector"), ours) == true;
}

Finding repair_block(const Namespace& ns) {
  return {reason::webhook_blocks_itself,
          fmt::format(
              "it fails closed and matches webhook-init's Jobs or their pods in {0}, so once its caBundle is "
              "lost none can start to repair it. Include `webhook-init.matchCondition` in its "
              "matchConditions, or leave {0} out of its namespaceSelector",
              ns.name)};
}

Finding self_block(std::string_view what, const Namespace& ns) {
  return {reason::webhook_blocks_itself,
          fmt::format(
              "it fails closed and matches its own {}, so once no pod serves it none can start. Add to its "
              "namespaceSelector: matchExpressions: [{{key: {}, operator: NotIn, values: [{}]}}]",
              what, namespace_name_label, ns.name)};
}

std::string bundle_manager(rotation::Kind kind, const json::value& object, std::size_t index) {
  const kube::FieldPath field = bundle_field(kind, object, index);
  const std::string previous = kube::previous_manager(object, field, kube::after_prefix);
  return previous.empty() ? kube::declaring_manager(object, field) : previous;
}

/// Once cleared, that field has no manager, so the bundle's carries the sign.
std::string skip_verify_manager(rotation::Kind kind, const json::value& object) {
  if (kind != rotation::Kind::apiservice) return {};
  if (flag_at(object, "/spec/insecureSkipTLSVerify"))
    return kube::declaring_manager(object, {"f:spec", "f:insecureSkipTLSVerify"});
  return kube::previous_manager(object, bundle_field(kind, object, 0), kube::over_prefix);
}

}  // namespace

std::vector<Finding> lint(rotation::Kind kind, const json::value& object, std::size_t index,
                          const rotation::Spec& spec, const NamespaceLabels& labels) {
  const Namespace of_pods = namespace_named(spec.ns, labels);
  const Namespace of_secret = namespace_named(spec.secret ? spec.secret->id.ns : "", labels);
  std::vector<Finding> warnings;
  if (rotation::target_kind(kind).has_webhooks) {
    const json::value& webhook = array_at(object, "/webhooks")[index];
    const bool in_cluster = find_at(webhook, "/clientConfig/service") != nullptr;
    if (in_cluster && blocks(webhook, kube::pods, "CREATE", of_pods)) {
      warnings.push_back(self_block("pods", of_pods));
    } else if (blocks_repair(webhook, of_pods) && !has_our_condition(webhook)) {
      warnings.push_back(repair_block(of_pods));
    }
    const kube::FieldPath failure_policy = webhook_field(object, index, {"f:failurePolicy"});
    if (const std::string manager = kube::previous_manager(object, failure_policy, kube::over_prefix);
        !manager.empty())
      warnings.push_back({reason::conflicting_manager, failure_policy_warning(manager)});
    if (!has_our_condition(webhook) && (blocks(webhook, kube::secrets, "CREATE", of_secret) ||
                                        blocks(webhook, kube::secrets, "UPDATE", of_secret))) {
      warnings.push_back(self_block("Secret", of_secret));
    }
  }
  if (const std::string manager = bundle_manager(kind, object, index); !manager.empty())
    warnings.push_back({reason::conflicting_manager, kube::conflict_warning("caBundle", manager)});
  if (const std::string manager = skip_verify_manager(kind, object); !manager.empty())
    warnings.push_back(
        {reason::conflicting_manager, kube::conflict_warning("insecureSkipTLSVerify", manager)});
  if (const std::string source = annotations::get(object, annotations::inject_ca_from);
      !source.empty() && spec.storage() != rotation::Storage::cert_manager) {
    warnings.push_back(
        {reason::cainjector_active,
         fmt::format("cainjector also writes its caBundle, from {}. Remove the annotation {} once no "
                     "pod serves that certificate",
                     source, annotations::inject_ca_from)});
  }
  return warnings;
}

std::vector<Finding> lint_other(rotation::Kind kind, const json::value& object, const rotation::Spec& spec,
                                const NamespaceLabels& labels) {
  const Namespace ns = namespace_named(spec.ns, labels);
  const json::array& webhooks = array_at(object, "/webhooks");
  const auto blocks_us = [&](const json::value& webhook) {
    return blocks_repair(webhook, ns) &&
           std::ranges::none_of(array_at(webhook, "/matchConditions"), manifests::exempts_every_installation);
  };
  if (std::ranges::none_of(webhooks, blocks_us)) return {};
  const std::vector<rotation::ClientConfig> configs = rotation::client_configs_of(kind, object);
  std::vector<Finding> warnings;
  for (std::size_t index = 0; index < configs.size(); ++index) {
    // Another tool's webhook has a process to repair it, which needs no new pod.
    const pki::Bundle& bundle = configs[index].bundle;
    if (blocks_us(webhooks[index]) &&
        (bundle.empty() || std::ranges::any_of(bundle, &pki::Certificate::is_from_webhook_init)))
      warnings.push_back(repair_block(ns).about("webhook " + configs[index].name));
  }
  return warnings;
}

std::optional<rotation::PodSelectors> refused_pods(rotation::Kind kind, const json::value& object,
                                                   std::size_t index) {
  if (!rotation::target_kind(kind).has_webhooks) return std::nullopt;
  const json::value& webhook = array_at(object, "/webhooks")[index];
  if (!manifests::fails_closed_on(webhook, kube::pods, "CREATE") || has_other_conditions(webhook))
    return std::nullopt;
  return {{object_at(webhook, "/namespaceSelector"), object_at(webhook, "/objectSelector")}};
}

std::string failure_policy_warning(const std::string& manager) {
  return fmt::format(
      "its failurePolicy was set by {}, whose next upgrade or sync will conflict with the one that `patch` "
      "sets, or reset it. The template must say Fail too, or omit the field",
      manager);
}

std::string manager_for(rotation::Kind kind, const json::value& object) {
  const std::size_t count =
      rotation::target_kind(kind).has_webhooks ? array_at(object, "/webhooks").size() : 1;
  for (std::size_t index = 0; index < count; ++index) {
    const std::string manager = bundle_manager(kind, object, index);
    if (!manager.empty()) return kube::successor_manager(kube::after_prefix, manager);
  }
  return kube::successor_manager(kube::over_prefix, skip_verify_manager(kind, object));
}

}  // namespace webhook_init::adapters
