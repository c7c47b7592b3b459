#include "convert/component.hpp"

#include <algorithm>

namespace webhook_init::convert {
namespace {

json::object patch(json::object target, const json::value& change) {
  return {{"target", std::move(target)}, {"patch", json::serialize(change)}};
}

/// Unlike a patch with a target, it fails if there is no such object.
json::object required(const json::value& merge_patch) { return {{"patch", json::serialize(merge_patch)}}; }

json::object operation(std::string_view op, const std::string& path, const json::value& value) {
  return {{"op", op}, {"path", path}, {"value", value}};
}

/// kustomize sees a namespace only where the manifest has one, and never on a kind that cannot.
json::object metadata_of(const json::value& object) {
  json::object metadata{{"name", string_at(object, "/metadata/name")}};
  const std::string ns = string_at(object, "/metadata/namespace");
  if (!ns.empty() && rotation::find_target_kind(string_at(object, "/kind")) == nullptr)
    metadata["namespace"] = ns;
  return metadata;
}

json::object empty_merge_patch(const json::value& object) {
  return {{"apiVersion", string_at(object, "/apiVersion")},
          {"kind", string_at(object, "/kind")},
          {"metadata", metadata_of(object)}};
}

json::object selector_of(const json::value& object) {
  const std::string version = string_at(object, "/apiVersion");
  json::object selector{{"group", version.substr(0, version.find('/'))},
                        {"kind", string_at(object, "/kind")}};
  const json::object metadata = metadata_of(object);
  selector.insert(metadata.begin(), metadata.end());
  return selector;
}

/// kustomize's error for a failed test shows only its path, so the path is the message.
json::array require_spec(const json::value& spec, std::string_view complaint) {
  const std::string path =
      fmt::format("/ {}. Run webhook-init convert on this version. The check", complaint);
  json::array operations;
  operations.emplace_back(json::object{{"op", "move"}, {"from", "/spec"}, {"path", path}});
  operations.emplace_back(operation("test", path, spec));
  return operations;
}

void remove_cert_manager(json::array& patches, const Inventory& inventory) {
  for (const std::vector<Object>* objects : {&inventory.certificates, &inventory.issuers}) {
    for (const Object& object : *objects) {
      const std::string complaint = fmt::format("The {} {} has changed", object.kind, object.id.name);
      patches.emplace_back(
          patch(selector_of(object.value), require_spec(object_at(object.value, "/spec"), complaint)));
      json::object deletion = empty_merge_patch(object.value);
      deletion["$patch"] = "delete";
      patches.emplace_back(required(deletion));
    }
  }
  patches.emplace_back(
      patch({{"group", cert_manager_group}}, require_spec(false, "There is a new Certificate or Issuer")));
}

void replace_annotations(json::array& patches, const Inventory& inventory, const StringMap& labels) {
  std::set<std::string> keys{"cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret"};
  for (const Object& target : inventory.targets) {
    for (const auto& annotation : injection_annotations(target)) keys.insert(annotation.first);
  }
  const json::object metadata{{"name", "any"}, {"labels", to_json(labels)}};
  for (std::string key : keys) {
    const json::object annotated{{"annotationSelector", key}};
    patches.emplace_back(
        patch(annotated, json::object{{"apiVersion", "v1"}, {"kind", "Any"}, {"metadata", metadata}}));
    // In a merge patch, kustomize would set the annotation to the text "null".
    const std::string path = "/metadata/annotations/" + key.replace(key.find('/'), 1, "~1");
    patches.emplace_back(patch(annotated, json::array(1, json::object{{"op", "remove"}, {"path", path}})));
  }
}

/// Makes each object on the way that does not exist.
json::value& make_at(json::value& root, const std::string& pointer) {
  json::value* place = &root;
  for (const std::string& key : split(pointer.substr(1), '/')) {
    if (place->is_null()) place->emplace_object();
    place = place->is_array() ? &place->at(std::stoul(key)) : &place->as_object()[key];
  }
  return *place;
}

/// The patches for one target. A webhook is found by its name, as a later version may add one before it.
class TargetPatches {
 public:
  explicit TargetPatches(const Object& target) : target_(target), merge_(empty_merge_patch(target.value)) {}

  void add(const Edit& edit) {
    if (!edit.pointer.starts_with(target_.pointer + '/')) return;
    std::string pointer = edit.pointer.substr(target_.pointer.size());
    if (pointer.starts_with("/metadata/")) return;
    const bool had_list = find_at(target_.value, pointer) != nullptr;
    if (pointer.starts_with("/webhooks/")) {
      const std::string index = split(pointer, '/')[2];
      pointer = place_of(std::stoul(index)) + pointer.substr(pointer.find(index) + index.size());
    }
    if (edit.action == Edit::Action::remove) {
      make_at(merge_, pointer) = nullptr;
    } else if (had_list) {
      operations_.emplace_back(operation("add", pointer + "/-", edit.item));
    } else {
      // Adding a list would overwrite one that a later version brings.
      operations_.emplace_back(operation("test", pointer, nullptr));
      operations_.emplace_back(operation("add", pointer, json::array(1, edit.item)));
    }
  }

  void append_to(json::array& patches) const {
    if (merge_ != empty_merge_patch(target_.value))
      patches.emplace_back(patch(selector_of(target_.value), merge_));
    if (!operations_.empty()) patches.emplace_back(patch(selector_of(target_.value), operations_));
  }

 private:
  /// A merge patch moves the webhooks that it names to the front, which tells a JSON patch where they are.
  std::string place_of(std::size_t index) {
    // The order of mutating webhooks matters, so those before it move too.
    const bool is_ordered = target_.target_kind()->kind == rotation::Kind::mutating;
    for (std::size_t each = is_ordered ? 0 : index; each <= index; ++each) {
      if (std::ranges::count(named_, each) > 0) continue;
      const json::value name(string_at(target_.value, fmt::format("/webhooks/{}/name", each)));
      const std::string pointer = fmt::format("/webhooks/{}/name", named_.size());
      json::object& root = merge_.get_object();
      root.emplace("webhooks", json::array())
          .first->value()
          .get_array()
          .emplace_back(json::object{{"name", name}});
      operations_.emplace_back(operation("test", pointer, name));
      named_.push_back(each);
    }
    return fmt::format("/webhooks/{}", std::ranges::find(named_, index) - named_.begin());
  }

  const Object& target_;
  json::value merge_;
  json::array operations_;
  std::vector<std::size_t> named_;
};

json::array post_renderer_patches(json::array patches, const json::value& helm_release) {
  const json::value renderer = json::object{{"kustomize", json::object{{"patches", std::move(patches)}}}};
  json::array operations;
  if (find_at(helm_release, "/spec/postRenderers") == nullptr) {
    operations.emplace_back(operation("test", "/spec/postRenderers", nullptr));
    operations.emplace_back(operation("add", "/spec/postRenderers", json::array()));
  }
  operations.emplace_back(operation("add", "/spec/postRenderers/-", renderer));
  json::array result;
  result.emplace_back(required(empty_merge_patch(helm_release)));
  result.emplace_back(patch(selector_of(helm_release), operations));
  return result;
}

}  // namespace

json::array kustomize_patches(const Inventory& inventory, const Edits& edits, const StringMap& labels) {
  json::array patches;
  remove_cert_manager(patches, inventory);
  replace_annotations(patches, inventory, labels);
  for (const Object& target : inventory.targets) {
    const auto found = edits.find(target.document);
    if (found == edits.end()) continue;
    TargetPatches own(target);
    for (const Edit& edit : found->second) own.add(edit);
    own.append_to(patches);
  }
  return patches;
}

std::string release_namespace(const json::value& helm_release) {
  const std::string target = string_at(helm_release, "/spec/targetNamespace");
  return target.empty() ? string_at(helm_release, "/metadata/namespace") : target;
}

json::value component_with(json::array patches, const std::optional<json::value>& helm_release) {
  return json::object{{"apiVersion", "kustomize.config.k8s.io/v1alpha1"},
                      {"kind", "Component"},
                      {"resources", json::array(1, json::string(component_objects_file))},
                      {"patches", helm_release ? post_renderer_patches(std::move(patches), *helm_release)
                                               : std::move(patches)}};
}

}  // namespace webhook_init::convert
