#pragma once

#include "convert/replacements.hpp"

/// A conversion as a kustomize Component: our objects, and patches that also fit later versions of the
/// project.
namespace webhook_init::convert {

/// The file beside kustomization.yaml that holds our objects.
inline constexpr std::string_view component_objects_file = "objects.yaml";

/// The patches that make `edits`, and that fail on anything of cert-manager's which the input does not have.
/// They give `labels` to every object that asks cainjector for a CA.
json::array kustomize_patches(const Inventory& inventory, const Edits& edits, const StringMap& labels);

/// The namespace that a HelmRelease of Flux installs into. It is empty if the manifest does not say.
std::string release_namespace(const json::value& helm_release);

/// The Component's kustomization.yaml. With a `helm_release`, the patches go into its postRenderers.
json::value component_with(json::array patches, const std::optional<json::value>& helm_release);

}  // namespace webhook_init::convert
