#include "commands/convert_outputs.hpp"

#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"
#include "commands/argocd_plugin_files.hpp"
#include "convert/component.hpp"

namespace webhook_init::commands {
namespace {

constexpr std::string_view generated = "# Written by `webhook-init convert`. Do not edit it: run that again.";

void require_ours(const std::filesystem::path& file) {
  std::error_code unreadable;
  if (!std::filesystem::exists(file, unreadable) || contains(read_file(file), generated)) return;
  throw Error(reason::file_inaccessible,
              "convert did not write {}, and will not replace it; give --component a directory of its own",
              file.string());
}

}  // namespace

json::value read_helm_release(const std::string& path) {
  std::vector<json::value> documents = parse_yaml(read_bytes(path), path, Scalars::typed);
  return with_context(path, [&] {
    std::erase_if(documents, [](const json::value& each) {
      return string_at(each, "/kind") != "HelmRelease" || string_at(each, "/metadata/name").empty() ||
             !string_at(each, "/apiVersion").starts_with("helm.toolkit.fluxcd.io/");
    });
    if (documents.size() != 1) {
      throw Error(reason::input_invalid, "it has {}; give --helm-release a file with just one",
                  counted(documents.size(), "HelmRelease"));
    }
    return documents.front();
  });
}

void write_component(const std::filesystem::path& directory, const convert::Conversion& conversion,
                     const std::optional<json::value>& helm_release) {
  if (conversion.patches().empty()) {
    throw convert::Refusal(
        "the input has no Certificate, so there is no Component to write. Render the project without the "
        "Component, with its cert-manager option turned on, and if the chart looks for cert-manager's API, "
        "with "
        "--api-versions cert-manager.io/v1");
  }
  const auto file = [](std::string_view name, const std::string& yaml) {
    return File{std::string(name), fmt::format("{}\n{}", generated, yaml), 0644};
  };
  const std::vector<File> files{
      file(convert::component_objects_file, conversion.added()),
      file("kustomization.yaml", to_yaml({convert::component_with(conversion.patches(), helm_release)}))};
  for (const File& each : files) require_ours(directory / each.name);
  replace_files(directory, files);
  log::info("wrote the Component {}; list it under `components` in your kustomization.yaml",
            directory.string());
}

void write_argocd_plugin(const std::filesystem::path& directory, const std::string& image) {
  const auto quoted = [](const std::string& text) { return json::serialize(json::string(text)); };
  const std::string script = std::filesystem::absolute(directory / "generate.sh");
  const LargeFile binary("/proc/self/exe", limits::converted_bytes);
  replace_files(directory, {{"webhook-init", std::string(binary.bytes()), 0755},
                            {"generate.sh", std::string(argocd_plugin_files::script), 0644},
                            {"plugin.yaml",
                             with_placeholders(std::string(argocd_plugin_files::configuration),
                                               {{"SCRIPT", quoted(script)}, {"IMAGE", quoted(image)}}),
                             0644}});
  log::info("wrote the plugin for Argo CD to {}", directory.string());
}

}  // namespace webhook_init::commands
