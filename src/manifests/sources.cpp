#include "manifests/sources.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "manifests/documents.hpp"
#include "manifests/inputs.hpp"
#include "manifests/markers/go_source.hpp"
#include "manifests/markers/markers.hpp"
#include "manifests/schema.hpp"

namespace webhook_init::manifests {
namespace {

Sources load_markers(const std::vector<std::string>& paths) {
  std::vector<SourceFile> files;
  std::size_t bytes = 0;
  for (const Input& input : source_inputs(paths)) {
    // Few files of a large tree hold markers, and only those count towards the limits.
    std::optional<std::string> text = input.text_with(marker_phrase);
    if (!text) continue;
    count_input(bytes, text->size(), input.name());
    files.push_back({input.name(), std::move(*text), input.from_directory});
  }
  MarkerResult result = read_markers(files);
  for (const std::string& warning : result.warnings) log::warning(reason::suspicious_input, "{}", warning);
  return std::move(result.sources);
}

void load_manifests(const std::vector<std::string>& paths, UnknownFields unknown, Sources& sources) {
  YamlTotals totals;
  StringMap origins;
  for (const json::value& configuration : sources.configurations)
    origins[title_of(configuration)] = "the markers";
  for (const Input& input : manifest_inputs(paths)) {
    for (json::value& configuration : read_configurations(input.bytes(), input.name(), totals, unknown)) {
      const std::string title = title_of(configuration);
      if (const auto [origin, first] = origins.emplace(title, input.name()); !first) {
        throw Error(reason::input_invalid, "{}: {} is already in {}; remove or rename one", input.name(),
                    title, origin->second);
      }
      for (const json::value& webhook : array_at(configuration, "/webhooks")) {
        for (const std::string& invalid_value : invalid_values_of(webhook)) {
          sources.invalid_values.push_back(fmt::format("{} ({}), webhook {}: {}", input.name(), title,
                                                       string_at(webhook, "/name"), invalid_value));
        }
      }
      sources.configurations.push_back(std::move(configuration));
    }
  }
}

}  // namespace

Sources load(const Paths& paths, UnknownFields unknown) {
  Sources sources = load_markers(paths.markers);
  if (!paths.markers.empty() && sources.configurations.empty() &&
      (paths.apply.empty() || !sources.defaults.port)) {
    throw Error(reason::input_invalid,
                "no usable `// +kubebuilder:webhook:` marker describes a webhook in {}; check --markers",
                join(paths.markers));
  }
  const std::size_t from_markers = sources.configurations.size();
  load_manifests(paths.apply, unknown, sources);
  if (!paths.apply.empty() && sources.configurations.size() == from_markers) {
    throw Error(
        reason::input_invalid,
        "there is no webhook configuration in {}; --apply takes files, or a directory of .yaml, .yml and "
        ".json files",
        join(paths.apply));
  }
  for (const std::string& invalid_value : sources.invalid_values)
    log::warning(reason::suspicious_input, "{} (the API server refuses this)", invalid_value);
  return sources;
}

}  // namespace webhook_init::manifests
