#include "convert/exemptions.hpp"

#include <algorithm>

#include "manifests/object_refs.hpp"
#include "manifests/webhook_matching.hpp"

namespace webhook_init::convert {
namespace {

bool refuses(const json::value& webhook, const kube::Resource& resource, const std::string& ns,
             const manifests::Labels& labels, bool if_unknown = true) {
  return manifests::fails_closed_on(webhook, resource, "CREATE") &&
         manifests::selects(object_at(webhook, "/namespaceSelector"), manifests::labels_from_name(ns))
             .value_or(if_unknown) &&
         manifests::selects(object_at(webhook, "/objectSelector"), labels).value_or(if_unknown);
}

bool refuses_our_writes(const json::value& webhook, const Replacement& replacement) {
  const bool on_secrets = manifests::fails_closed_on(webhook, kube::secrets, "CREATE") ||
                          manifests::fails_closed_on(webhook, kube::secrets, "UPDATE");
  const manifests::Labels ns = manifests::labels_from_name(replacement.secret.ns);
  // The API server calls no webhook for webhook configurations.
  return (on_secrets && manifests::selects(object_at(webhook, "/namespaceSelector"), ns).value_or(true)) ||
         std::ranges::any_of(replacement.targets, [&](const auto& target) {
           return !rotation::target_kind(target.first.kind).has_webhooks &&
                  manifests::fails_closed_on(webhook, manifests::object_of(target.first).resource, "UPDATE",
                                             "Cluster");
         });
}

/// CEL that is true for an object of this kind whose pod spec, at `spec`, runs under our account.
std::string runs_as(const kube::Resource& resource, std::string_view spec, const Replacement& replacement) {
  return fmt::format(
      "(request.kind.group == '{0}' && request.kind.kind == '{1}' && request.namespace == '{2}' && object != "
      "null"
      " && has({3}.serviceAccountName) && {3}.serviceAccountName == '{4}')",
      resource.group, resource.kind, replacement.secret.ns, spec, replacement.name);
}

/// CEL for each kind of request of ours that `webhook` may refuse.
std::vector<std::string> refused_requests(const json::value& webhook, const Replacement& replacement,
                                          const StringMap& job_labels, const StringMap& pod_labels) {
  const std::string& ns = replacement.secret.ns;
  std::vector<std::string> requests;
  if (refuses(webhook, kube::pods, ns, {pod_labels}))
    requests.push_back(runs_as(kube::pods, "object.spec", replacement));
  if (refuses(webhook, kube::jobs, ns, {job_labels}) || refuses(webhook, kube::jobs, ns, {}))
    requests.push_back(runs_as(kube::jobs, "object.spec.template.spec", replacement));
  if (refuses_our_writes(webhook, replacement))
    requests.push_back(
        fmt::format("request.userInfo.username == 'system:serviceaccount:{}:{}'", ns, replacement.name));
  return requests;
}

bool refuses_its_server(const json::value& webhook, const Replacement& server) {
  return array_at(webhook, "/matchConditions").empty() &&
         std::ranges::any_of(server.pod_labels, [&](const StringMap& labels) {
           return refuses(webhook, kube::pods, server.secret.ns, {labels}, false);
         });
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
             manifests::selects(object_at(policy.value, "/spec/podSelector"), {pod_labels}).value_or(true);
    });
  });
}

void exempt_jobs(const Inventory& inventory, const std::vector<Replacement>& replacements,
                 const StringMap& job_labels, const StringMap& pod_labels, Edits& edits, Notes& notes) {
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
        // Its pod may mount any of the Secrets, so it lets every Job pass.
        std::vector<std::string> requests;
        for (const Replacement& replacement : replacements)
          std::ranges::move(refused_requests(webhook, replacement, job_labels, pod_labels),
                            std::back_inserter(requests));
        if (requests.empty()) continue;
        exempted.push_back(name);
        edits[target.document].push_back(
            {Edit::Action::append,
             fmt::format("{}/webhooks/{}/matchConditions", target.pointer, &webhook - webhooks.data()),
             json::object{{"name", "not-webhook-init"},
                          {"expression", "!(" + join(requests, " || ") + ')'}}});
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
