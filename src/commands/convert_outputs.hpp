#pragma once

#include <filesystem>
#include <optional>

#include "convert/conversion.hpp"

/// What `convert` writes to a directory, in place of printing manifests.
namespace webhook_init::commands {

/// The one HelmRelease in this file.
json::value read_helm_release(const std::string& path);

/// It replaces no file but one that it wrote.
void write_component(const std::filesystem::path& directory, const convert::Conversion& conversion,
                     const std::optional<json::value>& helm_release);

/// This binary, with what Argo CD needs to run it as a config management plugin. The image has no `cp`.
void write_argocd_plugin(const std::filesystem::path& directory, const std::string& image);

}  // namespace webhook_init::commands
