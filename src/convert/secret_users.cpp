#include "convert/secret_users.hpp"

#include <algorithm>

#include "base/yaml_scalars.hpp"
#include "kube/resource.hpp"

namespace webhook_init::convert {
namespace {

/// A pod cannot start without a Secret that it has `mounted`.
enum class Use { none, possible, named, mounted };

/// Operators also name a Secret in a flag, a Role or a custom resource. But Services and volumes often share
/// its name, so only a field or a flag for Secrets is certain.
Use use_of(const Object& object, const std::string& secret) {
  Use use = Use::none;
  each_string(object.value, [&](std::string_view text, const std::string& pointer) {
    if (!has_word(text, secret) || pointer == "/metadata/name" || contains(lower(pointer), "labels/") ||
        contains(pointer, "/selector/")) {
      return;
    }
    const bool is_field = pointer.ends_with("/secretName") || pointer.ends_with("/secret/name") ||
                          pointer.ends_with("/secretKeyRef/name") || pointer.ends_with("/secretRef/name");
    const bool is_flag = text.starts_with('-') && contains(lower(text.substr(0, text.find('='))), "secret");
    use = std::max(use, is_field ? Use::mounted : is_flag ? Use::named : Use::possible);
  });
  return use;
}

bool is_workload(const Object& object) {
  return std::ranges::any_of(kube::workloads, [&](const kube::Resource& resource) {
    return resource.group == object.group && resource.kind == object.kind;
  });
}

void add_workload(const Object& workload, Replacement& replacement, Notes& notes) {
  // Some are a number or a percentage.
  const auto field = [&](std::string_view pointer) {
    const json::value* found = find_at(workload.value, pointer);
    return found == nullptr ? "" : key_name(*found);
  };
  const std::string partition = field("/spec/updateStrategy/rollingUpdate/partition");
  if (field("/spec/updateStrategy/type") == "OnDelete" || field("/spec/paused") == "true" ||
      (!partition.empty() && partition != "0")) {
    notes.push_back(Finding{reason::pods_outdated,
                            "it does not roll by itself, so the CronJob leaves it alone. Unless its server "
                            "reloads the certificate, replace its pods before their certificate ends"}
                        .about(describe(workload)));
    return;
  }
  replacement.workloads.push_back(lower(workload.kind) + '/' + list_item(workload.id.name));
}

void refuse_declared_data(const Object& secret) {
  const rotation::KeyNames& names = rotation::standard_key_names;
  for (const std::string& key : {names.certificate, names.key, names.ca_bundle}) {
    if (object_at(secret.value, "/data").contains(key) ||
        object_at(secret.value, "/stringData").contains(key))
      refuse(secret, "it sets {}, so every apply would overwrite that; remove it from the input", key);
  }
}

void note_order(const Object& user, Replacement& replacement, Notes& notes) {
  replacement.needed_in_wave =
      std::min(replacement.needed_in_wave.value_or(user.sync_wave()), user.sync_wave());
  if (!contains(user.annotation("helm.sh/hook"), "pre-install")) return;
  replacement.needed_by_hook =
      std::min(replacement.needed_by_hook.value_or(user.hook_weight()), user.hook_weight());
  notes.push_back(
      {{},
       fmt::format("{}: it is a pre-install hook that needs the Secret {}, so our install Job and its "
                   "permissions are hooks too, which `helm uninstall` leaves",
                   describe(user), replacement.secret.name)});
}

void add_user(const Object& object, Replacement& replacement, Notes& notes) {
  if (object.group.empty() && object.kind == "Secret" && object.id == replacement.secret)
    refuse_declared_data(object);
  if (object.is_of_cert_manager() || object.target_kind() != nullptr) return;
  const bool has_pods = find_at(object.value, "/spec/template/spec/containers") != nullptr;
  // A pod reaches a Secret of another namespace only through the API, by its full name.
  const bool is_elsewhere = has_pods && !object.id.ns.empty() && object.id.ns != replacement.secret.ns;
  const Use use = use_of(object, is_elsewhere ? replacement.secret.text() : replacement.secret.name);
  if (use == Use::none) return;
  if (has_pods && object.id.ns.empty())
    throw UsageError("{} names no namespace; give --namespace", describe(object));
  replacement.users.push_back(describe(object));
  if (use >= Use::named) replacement.readers.push_back(object.kind);
  if (!has_pods || is_elsewhere || use < Use::named) return;
  if (use == Use::mounted) note_order(object, replacement, notes);
  if (!is_workload(object)) return;
  replacement.pod_labels.push_back(string_map_at(object.value, "/spec/template/metadata/labels"));
  add_workload(object, replacement, notes);
  // A DaemonSet tolerates nodes on which a Job should not wait.
  const json::array& tolerations = array_at(object.value, "/spec/template/spec/tolerations");
  if (object.kind != kube::daemon_sets.kind && replacement.tolerations.empty())
    replacement.tolerations = tolerations;
  for (const json::value& secret : array_at(object.value, "/spec/template/spec/imagePullSecrets"))
    replacement.pull_secrets.push_back(string_at(secret, "/name"));
}

/// With a wrong --namespace, a workload would seem not to use its Secret, and no renewal would restart it.
void check_namespace(const Object& object, const Replacement& replacement,
                     const std::vector<Replacement>& all) {
  const rotation::NamespacedName own{object.id.ns, replacement.secret.name};
  if (!is_workload(object) || own.ns.empty() || find_at(object.value, "/metadata/namespace") != nullptr ||
      std::ranges::count(all, own, &Replacement::secret) > 0 || use_of(object, own.name) < Use::named ||
      use_of(object, replacement.secret.text()) != Use::none)
    return;
  throw UsageError(
      "{} uses the Secret {}, whose Certificate is in {}; give convert the --namespace that the "
      "manifests were rendered for",
      describe(object), own.name, replacement.secret.ns);
}

}  // namespace

void find_secret_users(const Input& input, std::vector<Replacement>& replacements, Notes& notes) {
  for (std::size_t index = 0; index < input.documents.size(); ++index) {
    const Document& document = input.documents[index];
    std::vector<Replacement*> named;
    for (Replacement& each : replacements) {
      if (has_word(document.content, each.secret.name) || has_word(document.content, each.name))
        named.push_back(&each);
    }
    if (named.empty()) continue;
    for (const Object& object : input.objects_in(index)) {
      for (Replacement* each : named) {
        if (object.id == rotation::NamespacedName{each->secret.ns, each->name} &&
            (object.kind == "ServiceAccount" || object.kind == "CronJob"))
          refuse(object, "convert needs that name for {}; convert the original manifests alone",
                 describe(*each->certificate));
        with_fields_of(object, [&] {
          check_namespace(object, *each, replacements);
          add_user(object, *each, notes);
        });
      }
    }
  }
}

}  // namespace webhook_init::convert
