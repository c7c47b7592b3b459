#include "convert/document.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace webhook_init::convert {
namespace {

/// Removed items are null until every edit is made, so that no pointer shifts.
void drop_removed_items(json::array& items) {
  for (json::value& item : items) {
    if (!string_at(item, "/kind").ends_with("List") || array_at(item, "/items").empty()) continue;
    drop_removed_items(item.at("items").get_array());
    if (array_at(item, "/items").empty()) item = nullptr;
  }
  items.erase(std::remove(items.begin(), items.end(), json::value()), items.end());
}

void apply_edit(json::value& root, const Edit& edit) {
  const std::size_t slash = edit.pointer.rfind('/');
  json::value& parent = root.at_pointer(std::string_view(edit.pointer).substr(0, slash));
  std::string key = edit.pointer.substr(slash + 1);
  if (const std::size_t escape = key.find("~1"); escape != std::string::npos) key.replace(escape, 2, "/");
  if (edit.action == Edit::Action::append) {
    json::value& list = parent.as_object()[key];
    (list.is_array() ? list.get_array() : list.emplace_array()).push_back(edit.item);
  } else if (parent.is_array()) {
    root.at_pointer(edit.pointer) = nullptr;
  } else {
    parent.as_object().stable_erase(key);
  }
}

/// Such as Helm's `# Source:`, or a licence.
std::string comments_in(std::string_view lines) {
  std::string comments;
  while (!lines.empty()) {
    if (const std::string_view line = trim(take_line(lines)); line.starts_with('#'))
      comments.append(line) += '\n';
  }
  return comments;
}

}  // namespace

Manifest Document::parse() const {
  if (parsed_) return *parsed_;
  Manifest manifest = parse_manifest(*this);
  if (!manifest.schemas.empty()) parsed_ = std::make_unique<const Manifest>(manifest);
  return manifest;
}

void Document::write_edited(const std::vector<Edit>& edits, const Write& write) const {
  Manifest manifest = parse();
  for (const Edit& edit : edits) apply_edit(manifest.values, edit);
  drop_removed_items(manifest.values.get_array());
  std::string comments = comments_in(opening);
  for (const json::value& value : manifest.values.get_array()) {
    write("---\n" + std::exchange(comments, {}));
    write_yaml(value, manifest.schemas, write);
  }
}

void split_documents(std::string_view text, std::string_view name, std::vector<Document>& documents) {
  each_document(text, name, [&](const YamlDocument& document) {
    if (documents.size() == limits::converted_documents) {
      throw Error(reason::limit_exceeded,
                  "{} brings the input past the limit of {} documents; convert it in parts", name,
                  limits::converted_documents);
    }
    documents.emplace_back(document);
  });
}

}  // namespace webhook_init::convert
