#include "convert/inventory.hpp"

#include <algorithm>
#include <charconv>

#include "base/limits.hpp"

namespace webhook_init::convert {
namespace {

/// Its group until version 0.11. Charts still set its annotation beside the new one.
constexpr std::string_view former_group = "certmanager.k8s.io";

bool names_cert_manager(std::string_view text) {
  return contains(text, cert_manager_group) || contains(text, former_group);
}

void add_objects(json::array& values, const std::string& pointer, const Input& input, std::size_t document,
                 std::vector<Object>& objects) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    json::value& value = values[index];
    if (value.is_null() || value == json::object()) continue;
    const std::string kind = string_at(value, "/kind");
    if (kind.empty())
      throw Error(reason::input_invalid,
                  "this is no Kubernetes object, as it has no kind; give convert rendered manifests alone");
    const std::string place = fmt::format("{}/{}", pointer, index);
    if (kind.ends_with("List") && !array_at(value, "/items").empty()) {
      add_objects(value.at("items").get_array(), place + "/items", input, document, objects);
      continue;
    }
    const std::string version = string_at(value, "/apiVersion");
    const std::string ns = string_at(value, "/metadata/namespace");
    objects.push_back({document,
                       place,
                       contains(version, "/") ? version.substr(0, version.find('/')) : "",
                       kind,
                       {ns.empty() ? input.ns : ns, string_at(value, "/metadata/name")},
                       std::move(value)});
  }
}

int number_in(const std::string& text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

/// A wildcard says nothing of what the operator does.
bool creates_targets(const Object& role) {
  return role.kind == "ClusterRole" && role.annotation("helm.sh/hook").empty() &&
         std::ranges::any_of(array_at(role.value, "/rules"), [](const json::value& rule) {
           const auto lists = [&](std::string_view field, std::string_view word) {
             return std::ranges::count(strings_at(rule, field), word) > 0;
           };
           return (lists("/verbs", "create") || lists("/verbs", "*")) &&
                  std::ranges::any_of(rotation::target_kinds,
                                      [&](const auto& kind) { return lists("/resources", kind.resource); });
         });
}

void refuse_cert_manager_itself(const Object& target) {
  for (const json::value& webhook : array_at(target.value, "/webhooks")) {
    if (string_at(webhook, "/name") != "webhook.cert-manager.io") continue;
    refuse(target,
           "it is cert-manager's own, so the input installs cert-manager too. Turn that subchart off in the "
           "chart's values, and leave the project's Certificates on");
  }
}

/// Moves `object` into the inventory, if it belongs there.
void sort_in(Object& object, Inventory& inventory) {
  if (object.group.empty() && object.kind == "Namespace") {
    inventory.first_configuration.reset();
    inventory.last_namespace = object.document;
  }
  if (object.is_of_cert_manager()) {
    const bool is_issuer = object.kind == "Issuer" || object.kind == "ClusterIssuer";
    if (!is_issuer && object.kind != "Certificate")
      refuse(object,
             "only cert-manager can act on this kind; remove it from the input, or keep cert-manager");
    if (object.id.ns.empty() && object.kind != "ClusterIssuer")
      throw UsageError("{} names no namespace; give --namespace", describe(object));
    std::vector<Object>& list = is_issuer ? inventory.issuers : inventory.certificates;
    if (list.size() == limits::converted_certificates)
      refuse(object, "it is past the limit of {} of its kind; convert the input in parts", list.size());
    list.push_back(std::move(object));
    return;
  }
  inventory.namespaces.insert(object.kind == "Namespace" ? object.id.name : object.id.ns);
  if (object.kind.ends_with("NetworkPolicy")) inventory.network_policies.push_back(object);
  if (creates_targets(object)) inventory.target_creators.push_back(object);
  if (const rotation::TargetKind* kind = object.target_kind()) {
    refuse_cert_manager_itself(object);
    if (kind->has_webhooks && !inventory.first_configuration && inventory.last_namespace != object.document)
      inventory.first_configuration = object.document;
    if (json::value& spec = object.value.get_object()["spec"]; spec.is_object())
      spec.get_object().erase("versions");
    if (!injection_annotations(object).empty() || !client_config_pointers(object).empty())
      inventory.targets.push_back(std::move(object));
  } else {
    const bool is_test = object.is_helm_test();
    bool mentions = false;
    each_string(object.value, [&](std::string_view text, const std::string& /*pointer*/) {
      mentions = mentions || names_cert_manager(text) || (is_test && contains(text, "cert-manager"));
    });
    if (mentions) inventory.mentions.push_back(std::move(object));
  }
}

}  // namespace

std::string Object::annotation(std::string_view key) const {
  const json::value* found = object_at(value, "/metadata/annotations").if_contains(key);
  return found == nullptr ? std::string() : string_at(*found, "");
}

bool Object::is_of_cert_manager() const {
  return group == cert_manager_group || group == former_group || group == "acme.cert-manager.io";
}

const rotation::TargetKind* Object::target_kind() const {
  const rotation::TargetKind* found = rotation::find_target_kind(kind);
  return found != nullptr && found->api_group == group ? found : nullptr;
}

std::string describe(const Object& object) {
  const bool has_namespace =
      !object.id.ns.empty() && object.target_kind() == nullptr && !object.kind.starts_with("Cluster");
  return fmt::format("{} {}", object.kind, has_namespace ? object.id.text() : object.id.name);
}

int Object::sync_wave() const { return number_in(annotation(sync_wave_annotation)); }

int Object::hook_weight() const { return number_in(annotation("helm.sh/hook-weight")); }

std::vector<Object> Input::objects_in(std::size_t document) const {
  json::array values;
  try {
    values = documents[document].parse().values.get_array();
  } catch (const Error& error) {
    const bool is_template = contains(documents[document].content, "{{");
    throw Error(error.reason(), "{}{}", error.what(),
                is_template ? ". If this is a template, render it first, as with `helm template`" : "");
  }
  const YamlSource& source = documents[document].source;
  std::vector<Object> objects;
  with_context(fmt::format("{}:{}", source.name, source.first_line),
               [&] { add_objects(values, "", *this, document, objects); });
  return objects;
}

Inventory take_inventory(const Input& input) {
  Inventory inventory;
  for (std::size_t document = 0; document < input.documents.size(); ++document) {
    for (Object& object : input.objects_in(document)) {
      if (!object.is_of_cert_manager() && object.kind != rotation::target_kind(rotation::Kind::crd).name)
        inventory.digest = sha256(inventory.digest + json::serialize(object.value));
      with_fields_of(object, [&] {
        if (!object.annotation("postrenderer.helm.sh/postrender-filename").empty())
          inventory.takes_hooks = true;
        sort_in(object, inventory);
      });
    }
  }
  if (inventory.namespaces.empty() && inventory.certificates.empty() && inventory.issuers.empty()) {
    throw Error(reason::input_invalid, "the input is empty")
        .with_remedy("Check that the command before this one in the pipe succeeded");
  }
  return inventory;
}

StringMap injection_annotations(const Object& target) {
  StringMap found;
  for (const auto& member : object_at(target.value, "/metadata/annotations")) {
    const std::string key(member.key());
    for (const std::string_view group : {cert_manager_group, former_group}) {
      if (!key.starts_with(fmt::format("{}/inject-", group))) continue;
      // Charts write such words as "none" when their cert-manager option is off.
      const std::string value = string_at(member.value(), "");
      if (contains(value, "/") || value == "true") found.emplace(key, value);
    }
  }
  return found;
}

std::vector<std::string> client_config_pointers(const Object& target) {
  const rotation::TargetKind& kind = *target.target_kind();
  std::vector<std::string> pointers;
  const std::size_t count = kind.has_webhooks ? array_at(target.value, "/webhooks").size() : 1;
  for (std::size_t index = 0; index < count; ++index) {
    std::string pointer = rotation::client_config_pointer(kind.kind, index);
    if (find_at(target.value, pointer + "/service") != nullptr ||
        find_at(target.value, pointer + "/url") != nullptr)
      pointers.push_back(std::move(pointer));
  }
  return pointers;
}

}  // namespace webhook_init::convert
