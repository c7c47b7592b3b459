#include "base/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <map>
#include <sstream>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/limits.hpp"

namespace webhook_init {
namespace {

using namespace std::string_view_literals;

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

[[noreturn]] void refuse(const YamlSource& source, int line, std::string_view problem) {
  throw Error(reason::input_invalid, "{}:{}: {}", source.name, source.first_line - 1 + line, problem);
}

/// yaml-cpp gives the escapes `\N` and `\_` as Latin-1, without the first of their two bytes in UTF-8.
std::string with_escapes_completed(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char* start = text.data();
    if (!take_character(text)) {
      if (text[0] == '\x85' || text[0] == '\xA0') result += '\xC2';
      text.remove_prefix(1);
    }
    result.append(start, text.data());
  }
  return result;
}

/// The name in `!!name`, or nothing for another kind of tag.
std::string_view standard_type(std::string_view tag) {
  constexpr std::string_view prefix = "tag:yaml.org,2002:";
  return tag.starts_with(prefix) ? tag.substr(prefix.size()) : ""sv;
}

template <typename... Words>
bool is_one_of(std::string_view word, Words... words) {
  return ((word == words) || ...);
}

struct Event {
  enum class Kind { null, plain, quoted, sequence, map, end };
  Kind kind;
  int line;
  std::string text;
};

/// Lists the parser's events with aliases expanded, and stops it at the first limit passed.
class Recorder final : public YAML::EventHandler {
 public:
  Recorder(std::string_view text, const YamlSource& source, YamlTotals& totals)
      : text_(without_byte_order_mark(text)),
        source_(source),
        totals_(totals),
        well_encoded_(is_wide_text(text) || is_utf8(text)) {}

  std::vector<Event>& events() { return events_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    anchors_.clear();
    document_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add_node(Event::Kind::null, mark, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& scalar) override {
    check_tag(mark, tag);
    const std::string_view type = standard_type(tag);
    if (type == "null") return OnNull(mark, anchor);
    std::optional<std::string> text = well_encoded_ ? with_escapes_completed(scalar) : scalar;
    if (type == "binary") text = base64_decode(scalar);
    if (!text) refuse(source_, mark.line + 1, "a !!binary value is not base64; encode it, or remove the tag");
    if (!is_utf8(*text)) refuse(source_, mark.line + 1, "a value is not UTF-8; save the file as UTF-8");
    const bool plain = tag == "?" || is_one_of(type, "int", "bool", "float", "merge");
    add_node(plain ? Event::Kind::plain : Event::Kind::quoted, mark, anchor, std::move(*text));
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    check_tag(mark, tag);
    add_node(Event::Kind::sequence, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    check_tag(mark, tag);
    // JSON objects may follow each other with no `---` between them.
    if (style == YAML::EmitterStyle::Flow) document_start_ = -1;
    add_node(Event::Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { add({Event::Kind::end, events_.back().line}); }
  void OnMapEnd() override { OnSequenceEnd(); }

  void OnAnchor(const YAML::Mark& mark, const std::string& name) override {
    // No one names an anchor so: it is the start of a value, as in `&& ready`.
    if (name.find_first_of("&|!=<>()*'\";") != std::string::npos) refuse_unquoted(mark);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const std::size_t known = events_.size();
    const std::size_t depth = depth_;
    std::size_t next = anchors_.at(anchor);
    do {
      if (next == known) refuse(source_, mark.line + 1, "an alias stands inside its own anchor");
      add({events_[next].kind, mark.line + 1, events_[next].text});
      ++next;
    } while (depth_ > depth);
  }

 private:
  [[noreturn]] void refuse_unquoted(const YAML::Mark& mark) const {
    refuse(
        source_, mark.line + 1,
        "YAML takes a leading ! or & for a tag or an anchor, and would drop that part of the value; put the "
        "whole value in quotes");
  }

  void check_tag(const YAML::Mark& mark, const std::string& tag) const {
    const bool harmless =
        tag == "?" || (tag == "!" && !is_negation(mark)) ||
        is_one_of(standard_type(tag), "str", "int", "bool", "float", "null", "merge", "binary", "timestamp",
                  "value", "seq", "map", "python/str", "python/unicode");
    if (!harmless) refuse_unquoted(mark);
  }

  /// yaml-cpp reports `! ready` just as it does `"ready"`. Ruby writes `! '*'`, which loses nothing.
  bool is_negation(const YAML::Mark& mark) const {
    const std::string_view node = text_.substr(std::min<std::size_t>(mark.pos, text_.size()));
    if (is_wide_text(text_) || !node.starts_with('!')) return false;
    return node.find_first_not_of(' ', 1) != node.find_first_of("'\"|>");
  }

  void add_node(Event::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor, std::string text = {}) {
    // yaml-cpp takes leftover text for a new document, and a stray comma for endlessly many.
    if (!events_.empty() && depth_ == 0 && mark.pos == document_start_) {
      refuse(source_, mark.line + 1, "not YAML or JSON: stray text; check the indentation, or add `---`");
    }
    if (anchor != YAML::NullAnchor) anchors_[anchor] = events_.size();
    add({kind, mark.line + 1, std::move(text)});
  }

  void add(Event event) {
    if (event.kind == Event::Kind::sequence || event.kind == Event::Kind::map) ++depth_;
    if (event.kind == Event::Kind::end) {
      --depth_;
    } else {
      ++totals_.nodes;
    }
    totals_.text_bytes += event.text.size();
    if (depth_ > limits::yaml_depth) {
      refuse(source_, event.line,
             fmt::format("past the limit of {} levels of nesting, counting what aliases repeat",
                         limits::yaml_depth));
    }
    enforce(totals_.nodes, limits::yaml_nodes, "values", event.line);
    enforce(totals_.text_bytes, limits::yaml_text_bytes, "bytes of text", event.line);
    events_.push_back(std::move(event));
  }

  void enforce(std::size_t count, std::size_t limit, std::string_view unit, int line) const {
    if (count <= limit) return;
    refuse(source_, line,
           fmt::format("past the limit of {} {}, counting what aliases repeat and the files read before; "
                       "check that these are the files you meant",
                       limit, unit));
  }

  std::string_view text_;
  YamlSource source_;
  YamlTotals& totals_;
  /// Then a stray byte in a value can only come from an escape.
  bool well_encoded_;
  std::vector<Event> events_;
  /// The index of each anchor's first event.
  std::map<YAML::anchor_t, std::size_t> anchors_;
  int document_start_ = -1;
  std::size_t depth_ = 0;
};

/// JSON may escape a character as a pair of surrogates, which yaml-cpp refuses.
std::string with_surrogates_joined(std::string_view text) {
  if (!trim(without_byte_order_mark(text)).starts_with('{')) return std::string(text);
  constexpr std::size_t pair_length = R"(\ud83d\ude00)"sv.size();
  std::string result;
  while (!text.empty()) {
    json::value joined;
    if (text.starts_with("\\ud") || text.starts_with("\\uD")) {
      json::error_code not_a_pair;
      joined = json::parse(fmt::format("\"{}\"", text.substr(0, pair_length)), not_a_pair);
    }
    const bool is_pair = joined.is_string() && static_cast<unsigned char>(joined.get_string()[0]) >= 0xF0;
    const std::size_t next_escape = text.find('\\', text[0] == '\\' ? 2 : 0);
    const std::size_t length = std::min(is_pair ? pair_length : next_escape, text.size());
    result += is_pair ? std::string_view(joined.get_string()) : text.substr(0, length);
    text.remove_prefix(length);
  }
  return result;
}

/// In YAML a carriage return alone also ends a line, which yaml-cpp overlooks.
std::string with_line_feeds(std::string text) {
  if (is_wide_text(text)) return text;
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

/// yaml-cpp notices an unclosed quote only when the last line is not empty. It also reads UTF-16 and UTF-32.
std::string with_closing_comment(std::string_view text) {
  const std::string_view comment = text.starts_with("\xFF\xFE\0\0"sv)   ? "\n\0\0\0#\0\0\0"sv
                                   : text.starts_with("\0\0\xFE\xFF"sv) ? "\0\0\0\n\0\0\0#"sv
                                   : text.starts_with("\xFF\xFE")       ? "\n\0#\0"sv
                                   : text.starts_with("\xFE\xFF")       ? "\0\n\0#"sv
                                   : text.ends_with('\n')               ? "#"sv
                                                                        : "\n#"sv;
  return std::string(text).append(comment);
}

std::vector<Event> read_events(std::string_view text, const YamlSource& source, YamlTotals& totals) {
  count_input(totals.input_bytes, text.size(), source.name);
  const auto is_punctuation = [](char c) { return "[{,:?&*!\"'#"sv.find(c) != std::string_view::npos; };
  if (static_cast<std::size_t>(std::ranges::count_if(text, is_punctuation)) > limits::yaml_punctuation) {
    throw Error(
        reason::limit_exceeded,
        "{} is past the limit of {} brackets, quotes and separators; check that it is the file you meant",
        source.name, limits::yaml_punctuation);
  }
  std::istringstream stream(with_closing_comment(with_line_feeds(with_surrogates_joined(text))));
  Recorder recorder(stream.view(), source, totals);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(recorder)) {
    }
  } catch (const YAML::Exception& failure) {
    if (failure.msg == YAML::ErrorMsg::EOF_IN_SCALAR || failure.msg == YAML::ErrorMsg::DOC_IN_SCALAR) {
      refuse(source, recorder.events().empty() ? 1 : recorder.events().back().line,
             "not YAML or JSON: a quote that opens here or below is never closed");
    }
    // What follows a colon in yaml-cpp's messages is the user's text.
    refuse(source, failure.mark.line + 1,
           fmt::format("not YAML or JSON: {}; check the punctuation there, indent with plain spaces, and put "
                       "a value in quotes if it begins with a symbol such as ! or *",
                       failure.msg.substr(0, failure.msg.find(':'))));
  }
  return std::move(recorder.events());
}

json::value typed(const std::string& text) {
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  json::error_code failure;
  json::value number = json::parse(text, failure);
  return number.is_number() ? number : json::value(text);
}

/// Only a single word can be anything but a string.
bool may_be_typed(const std::string& text) {
  const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  const auto is_in_word = [&](char c) {
    return is_alphanumeric(c) || "+-._:"sv.find(c) != std::string::npos;
  };
  return !can_stand_bare(text) && std::ranges::all_of(text, is_in_word) &&
         std::ranges::any_of(text, is_alphanumeric) && !text.ends_with(':');
}

enum class RepeatedKeys { refuse, last_wins };

class Builder {
 public:
  Builder(std::vector<Event> events, const YamlSource& source, Scalars scalars, RepeatedKeys repeated_keys)
      : events_(std::move(events)), source_(source), scalars_(scalars), repeated_keys_(repeated_keys) {}

  std::vector<json::value> documents() {
    std::vector<json::value> found;
    while (next_ < events_.size()) {
      json::value document = value();
      if (!document.is_null()) found.push_back(std::move(document));
    }
    return found;
  }

 private:
  std::string text_of(const Event& event) const {
    const bool marks = scalars_ == Scalars::verbatim && event.kind == Event::Kind::plain;
    return marks && may_be_typed(event.text) ? verbatim_mark + event.text : event.text;
  }

  json::value value() {
    const Event& event = events_[next_++];
    if (event.kind == Event::Kind::null) return nullptr;
    if (event.kind == Event::Kind::sequence) return sequence();
    if (event.kind == Event::Kind::map) return map();
    if (event.kind == Event::Kind::plain && scalars_ == Scalars::typed) return typed(event.text);
    return json::value(text_of(event));
  }

  bool take_end() {
    if (events_[next_].kind != Event::Kind::end) return false;
    ++next_;
    return true;
  }

  json::array sequence() {
    json::array items;
    while (!take_end()) items.push_back(value());
    return items;
  }

  json::object map() {
    json::object members;
    json::object inherited;
    while (!take_end()) {
      const Event& key = events_[next_++];
      if (key.kind != Event::Kind::plain && key.kind != Event::Kind::quoted) {
        refuse(source_, key.line, "a key is not text; quote it, or render the file if it is a template");
      }
      if (key.kind == Event::Kind::plain && key.text == "<<") {
        inherit(inherited, value(), key.line);
      } else if (!members.insert_or_assign(text_of(key), value()).second &&
                 repeated_keys_ == RepeatedKeys::refuse) {
        refuse(source_, key.line,
               "this key is already in its map; remove one, or put `---` between documents");
      }
    }
    for (auto& member : inherited) members.emplace(member.key(), std::move(member.value()));
    return members;
  }

  void inherit(json::object& inherited, json::value parents, int line) const {
    if (!parents.is_array()) parents = json::array(1, parents);
    for (json::value& parent : parents.get_array()) {
      if (!parent.is_object()) refuse(source_, line, "a merge key takes a map or a list of maps");
      for (auto& member : parent.get_object()) inherited.emplace(member.key(), std::move(member.value()));
    }
  }

  std::vector<Event> events_;
  YamlSource source_;
  Scalars scalars_;
  RepeatedKeys repeated_keys_;
  std::size_t next_ = 0;
};

}  // namespace

std::vector<json::value> parse_yaml(std::string_view text, std::string_view source, Scalars scalars,
                                    YamlTotals& totals) {
  return Builder(read_events(text, {source}, totals), {source}, scalars, RepeatedKeys::refuse).documents();
}

std::vector<json::value> parse_yaml(std::string_view text, std::string_view source, Scalars scalars) {
  YamlTotals totals;
  return parse_yaml(text, source, scalars, totals);
}

std::vector<json::value> parse_manifests(std::string_view text, const YamlSource& source, Scalars scalars) {
  YamlTotals totals;
  return Builder(read_events(text, source, totals), source, scalars, RepeatedKeys::last_wins).documents();
}

}  // namespace webhook_init
