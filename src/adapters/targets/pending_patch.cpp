#include "adapters/targets/pending_patch.hpp"

#include <algorithm>

#include "adapters/targets/bundle_field.hpp"
#include "adapters/targets/last_applied.hpp"
#include "base/error.hpp"
#include "kube/apply.hpp"
#include "kube/json_patch.hpp"
#include "kube/managed_fields.hpp"
#include "manifests/object_refs.hpp"
#include "rotation/annotations.hpp"
#include "rotation/object_ownership.hpp"
#include "rotation/reach.hpp"

namespace webhook_init::adapters {
namespace {

bool apply_file(kube::Editor& editor, rotation::Target& target, const json::value& wanted,
                const rotation::Spec& spec) {
  const std::vector<json::value> others = rotation::foreign_client_configs(editor.object(), wanted, spec);
  for (const json::value& client : others) {
    if (rotation::may_be_our_earlier_url(editor.object(), client)) {
      target.overwritten.push_back(
          {.host = rotation::host_of(client), .address = rotation::address_of(client)});
      continue;
    }
    throw Error(reason::not_owned,
                "it belongs to {}, so it is left alone. Give ours another name with --name-prefix, or delete "
                "that one if nothing uses it",
                rotation::addresses_of(others));
  }
  const json::value merged = merged_configuration(editor.object(), wanted, spec);
  if (!differs(editor.object(), merged)) return false;
  editor.set("", "webhooks", array_at(merged, "/webhooks"));
  editor.set("/metadata", "labels", object_at(merged, "/metadata/labels"));
  editor.set("/metadata", "annotations", object_at(merged, "/metadata/annotations"));
  return true;
}

bool set_conversion(kube::Editor& editor, json::object client) {
  const json::value live = object_at(editor.object(), "/spec/conversion/webhook");
  if (json::value* service = client.if_contains("service")) {
    service->as_object().emplace("port", integer_at(live, "/clientConfig/service/port").value_or(443));
  }
  if (kube::satisfies(object_at(live, "/clientConfig"), client)) return false;
  if (const json::value* bundle = find_at(live, "/clientConfig/caBundle")) client["caBundle"] = *bundle;
  const json::array& versions = array_at(live, "/conversionReviewVersions");
  const json::object webhook{{"clientConfig", client},
                             {"conversionReviewVersions", versions.empty() ? json::array{"v1"} : versions}};
  editor.set("/spec", "conversion", json::object{{"strategy", "Webhook"}, {"webhook", webhook}});
  return true;
}

/// cainjector fills every webhook of an object, so all of them must be ours.
bool set_inject_ca_from(kube::Editor& editor, rotation::Target& target, const rotation::Spec& spec) {
  const std::string certificate = spec.secret_id();
  if (spec.storage() != rotation::Storage::cert_manager || !rotation::any_is_requested(target, spec))
    return false;
  const std::string source = annotations::get(editor.object(), annotations::inject_ca_from);
  // Repointing it would make cainjector drop the CA that the running pods depend on.
  if (!source.empty() && source != certificate) {
    target.error =
        Error(reason::not_owned,
              "{}: its annotation {} names the Certificate {}, and ours is {}, so cainjector and "
              "webhook-init would undo each other",
              describe(target.id), annotations::inject_ca_from, source, certificate)
            .with_remedy("Remove the annotation, or use that Certificate's Secret with --issuer external");
  }
  if (!source.empty() || !rotation::all_are_requested(target, spec)) return false;
  if (find_at(editor.object(), "/metadata/annotations") == nullptr)
    editor.set("/metadata", "annotations", json::object());
  editor.set("/metadata/annotations", annotations::inject_ca_from, json::string(certificate));
  return true;
}

/// cainjector's server-side apply owns each webhook that it has filled. Once the annotation is gone it never
/// lets go, and an apply that drops such a webhook leaves a stub, which the API server refuses.
bool drop_cainjectors_claim(kube::Editor& editor, const rotation::Target& target,
                            const rotation::Spec& spec) {
  if (spec.replaced_certificate.empty() || !rotation::any_is_requested(target, spec)) return false;
  for (const auto& annotation : object_at(editor.object(), "/metadata/annotations")) {
    if (annotation.key().starts_with("cert-manager.io/inject-")) return false;
  }
  json::array claims = array_at(editor.object(), "/metadata/managedFields");
  const auto* end = std::remove_if(claims.begin(), claims.end(), [](const json::value& claim) {
    return contains(string_at(claim, "/manager"), "cainjector") && string_at(claim, "/operation") == "Apply";
  });
  if (end == claims.end()) return false;
  claims.erase(end, claims.end());
  editor.set("/metadata", "managedFields", claims);
  return true;
}

}  // namespace

PendingPatch pending_patch(rotation::Target& target, json::value live, const rotation::Spec& spec,
                           const NamespaceLabels& labels, bool applied_already) {
  const rotation::Kind kind = target.id.kind;
  const auto file = spec.targets.applied.find(target.id);
  target.resource_version = kube::resource_version_of(live);
  target.edited = integer_at(live, "/metadata/generation") > 1;
  target.created_at = kube::time_at(live, "/metadata/creationTimestamp").value_or(Time());
  const bool exists = !target.resource_version.empty();
  PendingPatch result{.manager = manager_for(kind, live)};
  std::vector<std::string> pending;

  kube::Editor editor(exists ? std::move(live) : merged_configuration(live, file->second, spec));
  if (!exists) {
    pending.emplace_back("created it from the input");
  } else if (file != spec.targets.applied.end() && !applied_already &&
             apply_file(editor, target, file->second, spec)) {
    pending.emplace_back("brought it into line with the input");
  }
  if (spec.targets.conversion && kind == rotation::Kind::crd && target.origin == rotation::Origin::named &&
      set_conversion(editor, *spec.targets.conversion)) {
    pending.emplace_back("pointed its conversion at us");
  }
  target.client_configs = rotation::client_configs_of(kind, editor.object());
  if (target.client_configs.empty() && (kind == rotation::Kind::crd || file != spec.targets.applied.end()))
    target.presence = rotation::Presence::no_webhook;
  if (!target.client_configs.empty() && set_inject_ca_from(editor, target, spec)) {
    pending.push_back(fmt::format("set {}", annotations::inject_ca_from));
  }
  if (drop_cainjectors_claim(editor, target, spec))
    pending.emplace_back("took its webhooks over from cainjector");
  for (std::size_t index = 0; index < target.client_configs.size(); ++index) {
    target.client_configs[index].warnings = lint(kind, editor.object(), index, spec, labels);
    target.client_configs[index].refuses_pods = refused_pods(kind, editor.object(), index);
    target.client_configs[index].written_at =
        kube::written_at(editor.object(), bundle_field(kind, editor.object(), index));
  }
  target.pending = join(pending);
  result.operations = editor.operations();
  if (!exists) result.creation = editor.object();
  return result;
}

kube::Request write_request(const rotation::Target& target, const rotation::Change& change,
                            const PendingPatch& pending_patch) {
  const json::array bundles = bundle_operations(target, change);
  if (!target.pending.empty() && pending_patch.creation) {
    json::value object = *pending_patch.creation;
    for (std::size_t index = 0; index < change.client_configs.size(); ++index) {
      json::value& client_config = object.at_pointer(
          rotation::client_config_pointer(target.id.kind, change.client_configs[index].index));
      client_config.as_object()["caBundle"] = bundles[index].at("value");
    }
    return kube::create(manifests::object_of(target.id), object.as_object());
  }
  json::array operations = target.pending.empty() ? json::array() : pending_patch.operations;
  operations.insert(operations.end(), bundles.begin(), bundles.end());
  return kube::patch(manifests::object_of(target.id), target.resource_version, std::move(operations),
                     pending_patch.manager);
}

}  // namespace webhook_init::adapters
