#include "base/yaml.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"
#include "base/yaml_events.hpp"
#include "base/yaml_scalars.hpp"

namespace webhook_init {
namespace {

std::string_view view_of(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

/// What an event that opens a node says of it.
struct Node {
  std::string_view anchor;
  std::string_view tag;
  std::string_view text;
  bool is_plain = false;

  explicit Node(const yaml_event_t& event) {
    const auto label = [&](const auto& data) {
      anchor = view_of(data.anchor);
      tag = view_of(data.tag);
    };
    if (event.type == YAML_SEQUENCE_START_EVENT) label(event.data.sequence_start);
    if (event.type == YAML_MAPPING_START_EVENT) label(event.data.mapping_start);
    if (event.type != YAML_SCALAR_EVENT) return;
    label(event.data.scalar);
    text = {reinterpret_cast<const char*>(event.data.scalar.value), event.data.scalar.length};
    is_plain = event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
  }

  /// Whether its tag is `!!NAME` for one of these.
  template <typename... Names>
  bool is_a(Names... names) const {
    constexpr std::string_view prefix = "tag:yaml.org,2002:";
    return tag.starts_with(prefix) && ((tag.substr(prefix.size()) == names) || ...);
  }

  /// Such as the `!has(a)` or the `&ready` of a CEL expression. Ruby writes `! '*'`, which loses nothing.
  bool drops_a_word() const {
    return !tag.empty() && (tag != "!" || is_plain) &&
           !is_a("str", "int", "bool", "float", "null", "merge", "binary", "timestamp", "value", "seq", "map",
                 "python/str", "python/unicode");
  }
};

struct Dialect {
  Scalars scalars = Scalars::typed;
  /// Refuse what kubectl would drop or replace in silence.
  bool is_strict = false;
  std::size_t most_nodes = limits::yaml_nodes;
  std::size_t most_text_bytes = limits::yaml_text_bytes;
};

/// A schema has an anchor, an alias or a tag, so its lines cannot be copied alone.
struct SchemaNotApart {};

class Builder {
 public:
  /// With `schemas`, it lists them there and does not build them.
  Builder(const YamlDocument& document, const Dialect& dialect, YamlTotals& totals,
          std::vector<std::string_view>* schemas = nullptr)
      : text_(document.content), events_(document), dialect_(dialect), totals_(totals), schemas_(schemas) {}

  json::array documents() {
    json::array found;
    for (events_.next(); events_.next().type == YAML_DOCUMENT_START_EVENT; events_.next()) {
      anchors_.clear();
      events_.next();
      if (json::value document = node(0, 0); !document.is_null()) found.push_back(std::move(document));
    }
    return found;
  }

 private:
  /// From the last event on. `indent` is the column at which `write_yaml` would put its keys.
  json::value node(std::size_t depth, std::size_t indent) {
    const yaml_event_t& event = events_.last();
    if (event.type == YAML_ALIAS_EVENT) return alias(std::string(view_of(event.data.alias.anchor)), depth);
    const Node head(event);
    if (dialect_.is_strict && head.drops_a_word()) {
      events_.refuse(
          "YAML takes a leading ! for a tag, and would drop that part of the value; put the whole value in "
          "quotes");
    }
    count(head.text.size(), event.type == YAML_SCALAR_EVENT ? depth : depth + 1);
    const std::string anchor(head.anchor);
    if (!anchor.empty()) anchors_[anchor].reset();
    json::value value = event.type == YAML_SCALAR_EVENT           ? scalar(head)
                        : event.type == YAML_SEQUENCE_START_EVENT ? json::value(sequence(depth + 1, indent))
                                                                  : json::value(mapping(depth + 1, indent));
    if (!anchor.empty()) anchors_[anchor] = value;
    return value;
  }

  json::value alias(const std::string& name, std::size_t depth) {
    const auto found = anchors_.find(name);
    if (found == anchors_.end())
      events_.refuse("an alias names no anchor; put a value in quotes if it begins with *");
    if (!found->second) events_.refuse("an alias stands inside its own anchor");
    count_copy(*found->second, depth);
    return *found->second;
  }

  json::value scalar(const Node& head) const {
    if (dialect_.is_strict && events_.has_replacements() && contains(head.text, "\uFFFD"))
      events_.refuse("a value is not UTF-8; save the file as UTF-8");
    if (head.is_a("binary")) {
      const auto bytes = base64_decode(head.text);
      if (!bytes || !is_utf8(*bytes))
        events_.refuse("a !!binary value is not base64 of UTF-8 text; encode it, or remove the tag");
      return json::value(*bytes);
    }
    const bool is_typed = head.tag.empty() ? head.is_plain : head.is_a("null", "bool", "int", "float");
    if (!is_typed) return json::value(head.text);
    json::value typed = plain_scalar(head.text);
    return dialect_.scalars == Scalars::typed || typed.is_null() ? std::move(typed) : json::value(head.text);
  }

  json::array sequence(std::size_t depth, std::size_t indent) {
    json::array items;
    while (events_.next().type != YAML_SEQUENCE_END_EVENT) items.push_back(node(depth, indent + 2));
    return items;
  }

  json::object mapping(std::size_t depth, std::size_t indent) {
    json::object members;
    std::set<std::string> stated;
    while (events_.next().type != YAML_MAPPING_END_EVENT) {
      const Node head(events_.last());
      const bool merges = head.text == "<<" && (head.tag.empty() ? head.is_plain : head.is_a("merge"));
      const json::value key = node(depth, indent);
      if (key.is_null() || key.is_structured())
        events_.refuse("a key is not text; quote it, or render the file if it is a template");
      const std::string name = key_name(key);
      if (dialect_.is_strict && !merges && !stated.insert(name).second)
        events_.refuse("this key is already in its map; remove one, or put `---` between documents");
      const std::size_t inner = events_.next().type == YAML_SEQUENCE_START_EVENT ? indent : indent + 2;
      if (merges) {
        merge_into(members, node(depth, inner));
      } else {
        members.insert_or_assign(name, name == "openAPIV3Schema" ? schema(depth, inner) : node(depth, inner));
      }
    }
    return members;
  }

  /// Unlike YAML's own rule, kubectl lets a merge overwrite the keys before it.
  void merge_into(json::object& members, json::value parents) const {
    if (!parents.is_array()) parents = json::array(1, parents);
    std::ranges::reverse(parents.get_array());
    for (json::value& parent : parents.get_array()) {
      if (!parent.is_object()) events_.refuse("a merge key takes a map or a list of maps");
      for (auto& member : parent.get_object())
        members.insert_or_assign(member.key(), std::move(member.value()));
    }
  }

  /// Where the line of the last event begins, if only spaces stand before it.
  std::optional<std::size_t> line_start() {
    const std::size_t at = events_.offset();
    if (at == text_.size()) return at;
    const std::size_t start = text_.find_last_not_of(' ', at - 1) + 1;
    return start > 0 && text_[start - 1] == '\n' ? std::optional(start) : std::nullopt;
  }

  json::value schema(std::size_t depth, std::size_t indent) {
    const yaml_event_t& event = events_.last();
    const bool can_copy = schemas_ != nullptr && !events_.has_replacements() &&
                          event.type == YAML_MAPPING_START_EVENT && event.start_mark.column >= indent &&
                          event.data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE;
    const auto start = can_copy ? line_start() : std::nullopt;
    if (!start) return node(depth, indent);
    for (std::size_t open = 0;; events_.next()) {
      const Node head(event);
      if (event.type == YAML_ALIAS_EVENT || !head.anchor.empty() || !head.tag.empty()) throw SchemaNotApart{};
      open += event.type == YAML_MAPPING_START_EVENT || event.type == YAML_SEQUENCE_START_EVENT ? 1 : 0;
      open -= event.type == YAML_MAPPING_END_EVENT || event.type == YAML_SEQUENCE_END_EVENT ? 1 : 0;
      if (open == 0) break;
      if (open > limits::json_depth) throw SchemaNotApart{};
    }
    const auto end = line_start();
    if (!end || !anchors_.empty()) throw SchemaNotApart{};
    schemas_->push_back(text_.substr(*start, *end - *start));
    return json::value(schema_mark + std::to_string(schemas_->size() - 1));
  }

  void count(std::size_t text_bytes, std::size_t depth) {
    if (depth > limits::yaml_depth) {
      events_.refuse(fmt::format("past the limit of {} levels of nesting, counting what aliases repeat",
                                 limits::yaml_depth));
    }
    enforce(++totals_.nodes, dialect_.most_nodes, "values");
    enforce(totals_.text_bytes += text_bytes, dialect_.most_text_bytes, "bytes of text");
  }

  void count_copy(const json::value& value, std::size_t depth) {
    count(value.is_string() ? value.get_string().size() : 0, value.is_structured() ? depth + 1 : depth);
    if (value.is_array()) {
      for (const json::value& item : value.get_array()) count_copy(item, depth + 1);
    } else if (value.is_object()) {
      for (const json::key_value_pair& member : value.get_object()) {
        count(member.key().size(), depth);
        count_copy(member.value(), depth + 1);
      }
    }
  }

  void enforce(std::size_t total, std::size_t limit, std::string_view unit) const {
    if (total <= limit) return;
    events_.refuse(
        fmt::format("past the limit of {} {}, counting what aliases repeat and the files read before; "
                    "check that these are the files you meant",
                    limit, unit));
  }

  std::string_view text_;
  YamlEvents events_;
  Dialect dialect_;
  YamlTotals& totals_;
  std::vector<std::string_view>* schemas_;
  /// One that is still being built has no value.
  std::map<std::string, std::optional<json::value>> anchors_;
};

/// Parses again where the first reading shows that it must. `schemas` is then left empty.
json::array build(YamlDocument document, const Dialect& dialect, YamlTotals& totals,
                  std::vector<std::string_view>* schemas) {
  constexpr int most_apostrophes = 100;
  const YamlTotals before = totals;
  std::string respelled;
  for (int attempt = 0; attempt <= most_apostrophes + 1; ++attempt) {
    try {
      return Builder(document, dialect, totals = before, attempt == 0 ? schemas : nullptr).documents();
    } catch (const SchemaNotApart&) {
      schemas->clear();
    } catch (EscapedApostrophe& found) {
      document.content = respelled = std::move(found.text);
      if (schemas != nullptr) schemas->clear();
    }
  }
  refuse_line(
      document.source, 0,
      fmt::format("past the limit of {} of the escape \\', which YAML lacks; leave out the backslashes",
                  most_apostrophes));
}

/// Counts the values of a JSON document, and gives them the types of `scalars`.
void take_in_json(json::value& value, Scalars scalars, YamlTotals& totals, const YamlSource& source) {
  if (++totals.nodes > limits::yaml_nodes) {
    refuse_line(
        source, 0,
        fmt::format("past the limit of {} values, counting the files read before; check that these are "
                    "the files you meant",
                    limits::yaml_nodes));
  }
  if (value.is_array()) {
    for (json::value& item : value.get_array()) take_in_json(item, scalars, totals, source);
  } else if (value.is_object()) {
    for (json::key_value_pair& member : value.get_object())
      take_in_json(member.value(), scalars, totals, source);
  } else if (scalars == Scalars::text && !value.is_null()) {
    value = key_name(value);
  }
}

}  // namespace

std::vector<json::value> parse_yaml(std::string_view bytes, std::string_view source, Scalars scalars,
                                    YamlTotals& totals) {
  count_input(totals.input_bytes, bytes.size(), source);
  std::vector<json::value> found;
  each_document(decode_text(bytes, source), source, [&](const YamlDocument& document) {
    if (document.is_json) {
      take_in_json(found.emplace_back(parse_json(document.content, source)), scalars, totals,
                   document.source);
    } else if (!document.content.empty()) {
      json::array values = build(document, {scalars, true}, totals, nullptr);
      std::ranges::move(values, std::back_inserter(found));
    }
  });
  return found;
}

std::vector<json::value> parse_yaml(std::string_view bytes, std::string_view source, Scalars scalars) {
  YamlTotals totals;
  return parse_yaml(bytes, source, scalars, totals);
}

Manifest parse_manifest(const YamlDocument& document) {
  if (document.is_json) {
    json::value value = parse_json(document.content, document.source.name);
    json::array values(value.storage());
    values.push_back(std::move(value));
    return {json::value(std::move(values))};
  }
  const Dialect dialect{.most_nodes = limits::converted_nodes,
                        .most_text_bytes = limits::yaml_text_bytes + document.content.size()};
  YamlTotals totals;
  Manifest manifest;
  manifest.values = build(document, dialect, totals, &manifest.schemas);
  return manifest;
}

}  // namespace webhook_init
