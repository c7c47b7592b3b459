#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/yaml.hpp"

namespace webhook_init::convert {

struct Edit {
  enum class Action { remove, append };
  Action action;
  /// A JSON Pointer into `Manifest::values`.
  std::string pointer;
  /// For `append`, which makes the list if there is none.
  json::value item;
};

/// One document of the input, whose text must outlive it.
class Document : public YamlDocument {
 public:
  explicit Document(const YamlDocument& text) : YamlDocument(text) {}

  Manifest parse() const;

  /// Writes it after edits, with a `---` unless nothing is left of it. It keeps its opening comments and the
  /// lines of its schemas, and every value keeps its meaning.
  void write_edited(const std::vector<Edit>& edits, const Write& write) const;

 private:
  /// Only if it has schemas: it is then slow to parse, and small once parsed.
  mutable std::unique_ptr<const Manifest> parsed_;
};

/// `text` is UTF-8 and, like `name`, must outlive the result. Throws past the limit on documents.
void split_documents(std::string_view text, std::string_view name, std::vector<Document>& documents);

}  // namespace webhook_init::convert
