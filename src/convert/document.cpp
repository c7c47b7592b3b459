#include "convert/document.hpp"

#include <algorithm>
#include <boost/json/stream_parser.hpp>

#include "base/error.hpp"
#include "base/limits.hpp"

namespace webhook_init::convert {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view schema_key = "openAPIV3Schema";
constexpr std::string_view schema_word = "webhook-init-cut-schema";

/// With its line feed.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

std::size_t indent_of(std::string_view line) { return std::min(line.find_first_not_of(' '), line.size()); }

bool is_blank_or_comment(std::string_view line) { return trim(line).empty() || trim(line).starts_with('#'); }

bool starts_document(std::string_view line) {
  return line.starts_with("---") && (line.size() == 3 || std::isspace(static_cast<unsigned char>(line[3])));
}

std::size_t line_start(std::string_view text, std::size_t at) { return text.rfind('\n', at) + 1; }

/// The lines below the key at `key`, if it stands alone on its line.
std::string_view block_schema(std::string_view text, std::size_t key) {
  const std::size_t before = key == 0 ? nowhere : text.find_last_not_of(' ', key - 1);
  if (before == nowhere || text[before] != '\n') return {};
  std::string_view rest = text.substr(key + schema_key.size());
  if (trim(take_line(rest)) != ":") return {};
  const char* start = rest.data();
  const char* end = start;
  while (!rest.empty()) {
    const std::string_view line = take_line(rest);
    if (!is_blank_or_comment(line) && indent_of(line) < key - before) break;
    end = rest.data();
  }
  return {start, end};
}

/// The JSON object after the key at `key`.
std::string_view json_schema(std::string_view text, std::size_t key) {
  std::string_view rest = text.substr(key + schema_key.size());
  if (!rest.starts_with("\":")) return {};
  rest = trim(rest.substr(2, limits::input_file_bytes));
  if (!rest.starts_with('{')) return {};
  json::stream_parser parser({}, {.max_depth = limits::json_depth});
  json::error_code not_json;
  const std::size_t length = parser.write_some(rest, not_json);
  return parser.done() ? trim(rest.substr(0, length)) : std::string_view();
}

struct Outline {
  /// With `schema_word` in place of each schema, and as many lines as before.
  std::string text;
  std::vector<std::string_view> schemas;
};

Outline outline_of(std::string_view text) {
  Outline outline;
  std::size_t copied = 0;
  for (std::size_t key = text.find(schema_key); key != nowhere;) {
    const std::string_view block = block_schema(text, key);
    const std::string_view schema = block.empty() ? json_schema(text, key) : block;
    if (!schema.empty()) {
      outline.text += text.substr(copied, key - copied);
      outline.text +=
          fmt::format(fmt::runtime(block.empty() ? R"({}": "{}")" : "{}: {}\n"), schema_key, schema_word);
      outline.text.append(std::ranges::count(schema, '\n'), '\n');
      outline.schemas.push_back(schema);
      copied = schema.data() + schema.size() - text.data();
    }
    key = text.find(schema_key, std::max(copied, key + 1));
  }
  outline.text += text.substr(copied);
  // An anchor and its alias must be parsed together.
  for (const std::string_view sign : {": &", "- &", ": *", "- *"}) {
    if (!outline.schemas.empty() && outline.text.find(sign) != nowhere) return {std::string(text)};
  }
  return outline;
}

json::array parse_text(std::string_view text, const YamlSource& source, Scalars scalars) {
  std::vector<json::value> values = parse_manifests(text, source, scalars);
  return json::array(std::make_move_iterator(values.begin()), std::make_move_iterator(values.end()));
}

/// Removed items are null until every edit is made, so that no pointer shifts.
void drop_removed_items(json::array& items) {
  for (json::value& item : items) {
    if (!string_at(item, "/kind").ends_with("List") || array_at(item, "/items").empty()) continue;
    drop_removed_items(item.at("items").get_array());
    if (array_at(item, "/items").empty()) item = nullptr;
  }
  items.erase(std::remove(items.begin(), items.end(), json::value()), items.end());
}

std::string edited_yaml(json::value root, const std::vector<Edit>& edits) {
  for (const Edit& edit : edits) {
    const std::size_t slash = edit.pointer.rfind('/');
    json::value& parent = root.at_pointer(std::string_view(edit.pointer).substr(0, slash));
    std::string key = edit.pointer.substr(slash + 1);
    if (const std::size_t escape = key.find("~1"); escape != nowhere) key.replace(escape, 2, "/");
    if (edit.action == Edit::Action::append) {
      json::value& list = parent.as_object()[key];
      (list.is_array() ? list.get_array() : list.emplace_array()).push_back(edit.item);
    } else if (parent.is_array()) {
      root.at_pointer(edit.pointer) = nullptr;
    } else {
      parent.as_object().stable_erase(key);
    }
  }
  drop_removed_items(root.get_array());
  json::array& values = root.get_array();
  return to_yaml({std::make_move_iterator(values.begin()), std::make_move_iterator(values.end())});
}

/// Such as Helm's `# Source:`, or a licence.
std::string opening_comments(std::string_view text) {
  std::string comments;
  if (starts_document(text)) take_line(text);
  for (std::string_view line; !text.empty() && is_blank_or_comment(line = take_line(text));) {
    if (!trim(line).empty()) comments.append(trim(line)) += '\n';
  }
  return comments;
}

/// Of the space before the next `schema_word` that is a whole value.
std::size_t find_schema_word(std::string_view yaml, std::size_t from) {
  static const std::string line_end = fmt::format("{}: {}\n", schema_key, schema_word);
  const std::size_t found = yaml.find(line_end, from);
  return found == nowhere ? nowhere : found + schema_key.size() + 1;
}

std::size_t count_schema_words(std::string_view yaml) {
  std::size_t count = 0;
  for (std::size_t at = 0; (at = find_schema_word(yaml, at)) != nowhere;) ++count;
  return count;
}

void write_indented(std::string_view lines, std::size_t indent, const Write& write) {
  std::size_t old_indent = 0;
  for (std::string_view rest = lines; !rest.empty();) {
    const std::string_view line = take_line(rest);
    old_indent = indent_of(line);
    if (!is_blank_or_comment(line)) break;
  }
  const std::string spaces(indent, ' ');
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    if (indent_of(line) >= old_indent && line != "\n") write(spaces);
    write(line.substr(std::min(indent_of(line), old_indent)));
    if (!line.ends_with('\n')) write("\n");
  }
}

}  // namespace

void split_documents(std::string_view text, std::string_view name, std::vector<Document>& documents) {
  Document current{text.substr(0, 0), {name}};
  const auto finish = [&] {
    if (!current.text.empty()) documents.push_back(current);
    if (documents.size() > limits::converted_documents) {
      throw Error(reason::limit_exceeded,
                  "{} brings the input past the limit of {} documents; convert it in parts", name,
                  limits::converted_documents);
    }
  };
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    // `cat` leaves each file's byte order mark in place.
    const std::string_view content = without_byte_order_mark(line);
    if (number == 1 || starts_document(content)) {
      finish();
      current = {content, {name, number}};
    } else {
      current.text = {current.text.data(), current.text.size() + line.size()};
    }
  }
  finish();
}

json::array parse_document(const Document& document) {
  return parse_text(outline_of(document.text).text, document.source, Scalars::text);
}

EditedDocument::EditedDocument(const Document& document, const std::vector<Edit>& edits) {
  const auto edited = [&](std::string_view text) {
    return edited_yaml(parse_text(text, document.source, Scalars::verbatim), edits);
  };
  Outline outline = outline_of(document.text);
  yaml_ = edited(outline.text);
  if (count_schema_words(yaml_) == outline.schemas.size()) {
    schemas_ = std::move(outline.schemas);
  } else {
    // One of them was within a string, as in a ConfigMap that holds a CRD.
    yaml_ = edited(document.text);
  }
  for (const std::string_view schema : schemas_) {
    // What `write` could not parse must fail before anything is written.
    if (schema.starts_with('{')) parse_json(schema, document.source.name);
  }
  if (!yaml_.empty()) yaml_.insert(yaml_.find('\n') + 1, opening_comments(document.text));
}

void EditedDocument::write(const Write& write) const {
  const std::string_view yaml = yaml_;
  std::size_t written = 0;
  for (const std::string_view schema : schemas_) {
    const std::size_t value = find_schema_word(yaml, written);
    const std::size_t indent = value - line_start(yaml, value) - schema_key.size() + 1;
    write(yaml.substr(written, value - written));
    write("\n");
    if (schema.starts_with('{')) {
      const std::string block = to_yaml({parse_json(schema, schema_key)});
      write_indented(std::string_view(block).substr(block.find('\n') + 1), indent, write);
    } else {
      write_indented(schema, indent, write);
    }
    written = yaml.find('\n', value) + 1;
  }
  write(yaml.substr(written));
}

}  // namespace webhook_init::convert
