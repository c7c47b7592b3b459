#include "convert/exemptions.hpp"

#include <algorithm>

#include "convert/job_shapes.hpp"
#include "manifests/exemption.hpp"
#include "manifests/object_refs.hpp"
#include "manifests/webhook_matching.hpp"

namespace webhook_init::convert {
namespace {

bool matches(const json::value& webhook, const kube::Resource& resource,
             std::initializer_list<std::string_view> operations, std::string_view scope = "Namespaced") {
  return std::ranges::any_of(operations, [&](std::string_view operation) {
    return manifests::fails_closed_on(webhook, resource, operation, scope);
  });
}

/// In any namespace, since another installation may be anywhere. The Job controller updates both kinds too.
bool refuses_our_pods(const json::value& webhook, const JobOptions& options) {
  const auto selected = [&](const StringMap& labels) {
    return selects(object_at(webhook, "/objectSelector"), {labels}) == true;
  };
  return (matches(webhook, kube::pods, {"CREATE", "UPDATE"}) && selected(pod_labels(options))) ||
         ((matches(webhook, kube::jobs, {"CREATE", "UPDATE"}) ||
           matches(webhook, kube::cron_jobs, {"CREATE", "UPDATE"})) &&
          (selected(object_labels(options)) || selected({})));
}

bool refuses_our_writes(const json::value& webhook, const Replacement& replacement) {
  const auto is_updated = [&](const kube::Resource& resource) {
    return matches(webhook, resource, {"UPDATE"});
  };
  const bool in_namespace =
      matches(webhook, kube::secrets, {"CREATE", "UPDATE"}) ||
      matches(webhook, kube::config_maps, {"CREATE", "UPDATE"}) ||
      (!replacement.workloads.empty() && std::ranges::any_of(kube::workloads, is_updated));
  const Labels ns = labels_from_name(replacement.secret.ns);
  // The API server calls no webhook for webhook configurations.
  return (in_namespace && selects(object_at(webhook, "/namespaceSelector"), ns).value_or(true)) ||
         std::ranges::any_of(replacement.targets, [&](const auto& target) {
           return !rotation::target_kind(target.first.kind).has_webhooks &&
                  matches(webhook, manifests::object_of(target.first).resource, {"UPDATE"}, "Cluster");
         });
}

bool refuses_its_server(const json::value& webhook, const Replacement& server) {
  return array_at(webhook, "/matchConditions").empty() && matches(webhook, kube::pods, {"CREATE"}) &&
         selects(object_at(webhook, "/namespaceSelector"), labels_from_name(server.secret.ns)) == true &&
         std::ranges::any_of(server.pod_labels, [&](const StringMap& labels) {
           return selects(object_at(webhook, "/objectSelector"), {labels}) == true;
         });
}

/// The server's pod may mount any of the Secrets, so it lets the Jobs of all pass.
json::object condition_for(const std::vector<Replacement>& replacements, const JobOptions& options) {
  manifests::Exempted exempted{options.image};
  for (const Group& group : by_namespace(replacements)) {
    exempted.accounts.push_back(
        fmt::format("system:serviceaccount:{}:{}", group.main->secret.ns, group.main->name));
    for (const Replacement* each : group.members) exempted.secrets.push_back(each->secret.text());
  }
  return manifests::exemption(exempted);
}

/// Without match conditions, a webhook that refuses our own pods refuses the install Job's.
void require_way_past(const Object& target, const json::value& webhook, const Replacement& server,
                      const JobOptions& options) {
  if (!refuses_our_pods(webhook, options) ||
      selects(object_at(webhook, "/namespaceSelector"), labels_from_name(server.secret.ns)) != true)
    return;
  refuse(target,
         "its webhook {} would refuse our Jobs, and Kubernetes has the match conditions that let them past "
         "only from "
         "1.28. Leave the namespace {} out of its namespaceSelector",
         string_at(webhook, "/name"), server.secret.ns);
}

}  // namespace

bool limits_egress(const Inventory& inventory, const std::string& ns, const StringMap& pod_labels) {
  return std::ranges::any_of(inventory.network_policies, [&](const Object& policy) {
    // Cilium's and Calico's have selectors of their own, and a plain policy that allows counts beside them.
    if (policy.group != kube::network_policies.group)
      return contains(lower(json::serialize(policy.value)), "egress");
    return with_fields_of(policy, [&] {
      const std::vector<std::string> types = strings_at(policy.value, "/spec/policyTypes");
      const bool is_egress = types.empty() ? !array_at(policy.value, "/spec/egress").empty()
                                           : std::ranges::count(types, "Egress") > 0;
      return is_egress && policy.id.ns == ns &&
             selects(object_at(policy.value, "/spec/podSelector"), {pod_labels}).value_or(true);
    });
  });
}

void exempt_jobs(const Inventory& inventory, const std::vector<Replacement>& replacements,
                 const JobOptions& options, Edits& edits, Notes& notes) {
  for (const Object& target : inventory.targets) {
    const auto server = std::ranges::find_if(replacements, [&](const Replacement& replacement) {
      return replacement.targets.contains({target.target_kind()->kind, target.id.name});
    });
    if (server == replacements.end()) continue;
    std::vector<std::string> exempted;
    with_fields_of(target, [&] {
      const json::array& webhooks = array_at(target.value, "/webhooks");
      for (const json::value& webhook : webhooks) {
        const std::string name = string_at(webhook, "/name");
        const auto refuses = [&](const Replacement& each) { return refuses_our_writes(webhook, each); };
        if (!options.has_match_conditions()) {
          require_way_past(target, webhook, *server, options);
        } else if (refuses_our_pods(webhook, options) || std::ranges::any_of(replacements, refuses)) {
          exempted.push_back(name);
          edits[target.document].push_back(
              {Edit::Action::append,
               fmt::format("{}/webhooks/{}/matchConditions", target.pointer, &webhook - webhooks.data()),
               condition_for(replacements, options)});
        }
        if (!refuses_its_server(webhook, *server)) continue;
        notes.push_back(
            {reason::webhook_blocks_itself,
             fmt::format("{}, webhook {}: it fails closed and matches its own server's pods, so once none "
                         "runs none can start. That is so with cert-manager too. Add a namespaceSelector "
                         "that leaves out {}",
                         describe(target), name, server->secret.ns)});
      }
    });
    if (!exempted.empty())
      notes.push_back(
          {{}, fmt::format("{}: a match condition lets our Jobs past {}", describe(target), join(exempted))});
  }
}

}  // namespace webhook_init::convert
