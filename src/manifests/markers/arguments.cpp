#include "manifests/markers/arguments.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"

namespace webhook_init::manifests {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  json::object arguments(std::span<const Key> keys) {
    json::object found;
    if (at_end()) return found;
    do {
      const Key& key = next_key(keys);
      key_ = key.name;
      found[key.name] = value(key.type);
    } while (accept(','));
    if (!at_end()) fail(fmt::format("is followed by `{}`; quote a value that holds , ; or }}", rest_));
    return found;
  }

 private:
  [[noreturn]] void fail(std::string_view problem) const {
    throw Error(reason::input_invalid, "{} {}", key_, problem);
  }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool at_end() {
    take(rest_.find_first_not_of(" \t"));
    return rest_.empty();
  }
  bool at(char symbol) { return !at_end() && rest_[0] == symbol; }
  bool accept(char symbol) { return at(symbol) && !take(1).empty(); }

  const Key& next_key(std::span<const Key> keys) {
    if (at_end()) fail("is followed by a comma and nothing else; a marker cannot go on to the next line");
    const std::string_view name = trim(take(rest_.find_first_of("=,")));
    if (!accept('='))
      throw Error(reason::input_invalid, "`{}` is not key=value; the items of a list are separated by ;",
                  name);
    const auto key = std::ranges::find(keys, name, &Key::name);
    if (key != keys.end()) return *key;
    std::vector<std::string> known;
    for (const Key& other : keys) known.emplace_back(other.name);
    throw Error(reason::input_invalid, "unknown key {}; this marker takes {}", name, join(known));
  }

  json::value value(Key::Type type) {
    switch (type) {
      case Key::Type::text:
        return json::value(text());
      case Key::Type::list:
        return list();
      case Key::Type::flag:
        return flag();
      case Key::Type::number:
        break;
    }
    return number();
  }

  bool flag() {
    const std::string_view word = bare();
    if (word != "true" && word != "false") fail("must be true or false, without quotes");
    return word == "true";
  }

  std::int32_t number() {
    const std::string_view digits = bare();
    std::int32_t result = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), result);
    if (failure != std::errc{} || end != digits.end()) fail("must be a whole number, without quotes");
    return result;
  }

  json::array list() {
    const bool braced = accept('{');
    json::array items;
    while (!at_end() && !at(braced ? '}' : ',')) {
      if (at(';') || at(',')) fail("has an empty item; write \"\" if you mean one");
      items.emplace_back(text());
      if (!accept(braced ? ',' : ';')) break;
    }
    if (braced && !accept('}')) fail("must have the form {a,b} or a;b");
    return items;
  }

  std::string text() {
    if (!at('"') && !at('`')) return std::string(bare());
    const std::string_view literal = take(end_of_literal(0));
    if (literal[0] == '`') return std::string(literal.substr(1, literal.size() - 2));
    try {
      return string_at(parse_json(literal, key_), "");
    } catch (const Error&) {
      fail("has an escape that JSON lacks; put the value in back quotes");
    }
  }

  /// A quoted stretch within it hides delimiters, and keeps its quotes.
  std::string_view bare() {
    std::size_t end = 0;
    while (end < rest_.size() && rest_[end] != ',' && rest_[end] != ';' && rest_[end] != '}') {
      end = rest_[end] == '"' || rest_[end] == '`' ? end_of_literal(end) : end + 1;
    }
    return trim(take(end));
  }

  std::size_t end_of_literal(std::size_t start) const {
    const char quote = rest_[start];
    for (std::size_t index = start + 1; index < rest_.size(); ++index) {
      if (rest_[index] == quote) return index + 1;
      if (rest_[index] == '\\' && quote == '"') ++index;
    }
    fail("has a quote that is never closed");
  }

  std::string_view rest_;
  std::string_view key_;
};

}  // namespace

json::value parse_arguments(std::string_view text, std::span<const Key> keys) {
  for (const std::string& piece : split(text, '\t')) {
    if (printable(piece) != piece)
      throw Error(reason::input_invalid, "the marker holds control characters, or is not UTF-8");
  }
  return Parser(text).arguments(keys);
}

void require_keys(const json::value& arguments, std::span<const Key> keys) {
  for (const Key& key : keys) {
    if (key.required && !arguments.get_object().contains(key.name))
      throw Error(reason::input_invalid, "the key {} is missing", key.name);
  }
}

bool mentions(std::string_view text, std::string_view key) {
  return std::ranges::any_of(split(text, ','), [&](std::string_view argument) {
    return trim(argument.substr(0, argument.find('='))) == key;
  });
}

}  // namespace webhook_init::manifests
