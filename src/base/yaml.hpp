#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/yaml_stream.hpp"

namespace webhook_init {

enum class Scalars {
  /// Every scalar but null is a string, so that `no` and `1.10` survive; the caller converts its typed
  /// fields.
  text,
  /// Unquoted booleans and numbers get the JSON types that kubectl gives them.
  typed,
};

/// What the texts of one input have taken so far, so that the limits hold for all of them together.
struct YamlTotals {
  std::size_t input_bytes = 0;
  std::size_t nodes = 0;
  std::size_t text_bytes = 0;
};

/// The documents of a YAML or JSON file, without the empty ones. Throws an Error that names `source` and the
/// line for malformed text, for what would be lost in silence, such as a repeated key, and past the limits on
/// depth and aliases. It never quotes the text.
std::vector<json::value> parse_yaml(std::string_view bytes, std::string_view source, Scalars scalars,
                                    YamlTotals& totals);
/// For a file that is the whole input.
std::vector<json::value> parse_yaml(std::string_view bytes, std::string_view source, Scalars scalars);

/// Opens a string that stands for one of `Manifest::schemas`, whose index follows. No UTF-8 text has this
/// byte.
inline constexpr char schema_mark = '\xFF';

struct Manifest {
  /// An array, as a file with no line feeds is not split into its documents.
  json::value values;
  /// The lines of each CRD schema. They are nearly all of a large input, so they are checked but not built.
  std::vector<std::string_view> schemas;
};

/// For other people's manifests, which it reads just as kubectl does. The text must outlive the result.
Manifest parse_manifest(const YamlDocument& document);

using Write = std::function<void(std::string_view)>;

/// Without a `---`. Every string reads back as that string, in YAML 1.1 too.
void write_yaml(const json::value& document, std::span<const std::string_view> schemas, const Write& write);

/// Each document opens with `---`.
std::string to_yaml(const std::vector<json::value>& documents);

}  // namespace webhook_init
