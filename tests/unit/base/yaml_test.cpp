#include "base/yaml.hpp"

#include <random>

#include "base/limits.hpp"
#include "support/helpers.hpp"

namespace webhook_init::test {
namespace {

using namespace std::string_literals;

std::string as_json(const std::string& text, Scalars scalars = Scalars::text) {
  std::vector<std::string> documents;
  for (const json::value& document : parse_yaml(text, "in.yaml", scalars)) {
    documents.push_back(json::serialize(document));
  }
  return join(documents, " ");
}

std::string refusal(const std::string& text) {
  return error_of([&] { as_json(text); });
}

std::string repeat(const std::string& piece, std::size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

std::string awkward_string(std::mt19937& random) {
  static const std::vector<std::string> pieces{
      "*",   "no",   "y",    "1.10",   "~",      "0x1",    "null",   "2001-01-01", "\n",     "\r",
      "\t",  " ",    ":",    "#",      "-",      "---",    "\"",     "'",          "\\",     "<<",
      "\0"s, "\x04", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\uffff",     "\u00e9", "\U0001f600",
      "a",   "/",    "{",    "]",      ",",      "&",      "!",      "|"};
  std::string text;
  for (auto count = random() % 4; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

json::value awkward_value(std::mt19937& random, int depth) {
  const auto shape = depth == 0 ? 0 : random() % 3;
  if (shape == 0) return json::value(awkward_string(random));
  json::array items;
  json::object members;
  for (auto count = random() % 4; count > 0; --count) {
    items.push_back(awkward_value(random, depth - 1));
    members[awkward_string(random)] = items.back();
  }
  return shape == 1 ? json::value(items) : json::value(members);
}

}  // namespace

TEST_CASE("YAML and JSON read the same however they are saved") {
  for (const std::string& text : {
           "a: [b, c]\n"s,
           "a:\n- b\n- c"s,
           "\xEF\xBB\xBF# note\r\n---\r\na:\r\n  - b # why\r\n  - 'c'\r\n"s,
           "---\n---\n# nothing\n---\na: [b, c]\n...\n---\n"s,
           "# note\ra:\r- b\r- c\r"s,
           "%YAML 1.1\n---\na: [b, c]\n"s,
           "{\"a\":[\"b\",\"c\"]}"s,
           "{\r\n\t\"a\": [\r\n\t\t\"b\",\r\n\t\t\"\\u0063\"\r\n\t]\r\n}\r\n"s,
           "\xFF\xFE"
           "a\0:\0 \0[\0b\0,\0c\0]\0\n\0"s,
           "\xFE\xFF\0a\0:\0 \0[\0b\0,\0c\0]"s,
       }) {
    CAPTURE(text);
    CHECK(as_json(text) == R"({"a":["b","c"]})");
  }
}

TEST_CASE("YAML's documents, scalars, anchors and merge keys") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", ""},
      {"# only a comment", ""},
      {"a: b\n---\nc: d\n", R"({"a":"b"} {"c":"d"})"},
      {"{\"a\": 1}\n{\"c\": 2}\n", R"({"a":"1"} {"c":"2"})"},
      {"[no, 1.10, 0x1, '*', '', ~, null, 'null']", R"(["no","1.10","0x1","*","",null,null,"null"])"},
      {"a: |\r\n  b\r\n  c\r\n", R"({"a":"b\nc\n"})"},
      {"a: |+\n  b\n\n", R"({"a":"b\n\n"})"},
      {"a: &x [b]\nc: *x\nd: &y e\nf: *y", R"({"a":["b"],"c":["b"],"d":"e","f":"e"})"},
      {"- &x {a: b, c: d}\n- {<<: *x, a: e}", R"([{"a":"b","c":"d"},{"a":"e","c":"d"}])"},
      {"a: stated\n<<: {a: merged}", R"({"a":"merged"})"},
      {"a: b\n---\n\xEF\xBB\xBF"
       "c: d\n\xEF\xBB\xBF---\ne: f",
       R"({"a":"b"} {"c":"d"} {"e":"f"})"},
      {"a: b # caf\xE9", R"({"a":"b"})"},
      {"a: |\n  b", R"({"a":"b\n"})"},
      {"<<: [{a: first}, {a: second, b: c}]", R"({"a":"first","b":"c"})"},
      {R"({"a": "\ud83d\ude00\\ud83d\ud7a3\u0022"})", "{\"a\":\"\U0001f600\\\\ud83d\ud7a3\\\"\"}"},
      {"'<<': a", R"({"<<":"a"})"},
  };
  for (const auto& row : cases) {
    CAPTURE(row.first);
    CHECK(as_json(row.first) == row.second);
  }
  CHECK(as_json("[true, False, 'true', -12, '12', !!str 12, no, 1.2.3]", Scalars::typed) ==
        R"([true,false,"true",-12,"12","12",false,"1.2.3"])");
}

TEST_CASE("malformed YAML is refused with its line and without its text") {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"a: b\nSECRET: c\nSECRET: d\n", "in.yaml:3: this key is already in its map"},
      {"a: b\nc: \"SECRET\nd: e\n",
       "in.yaml:2: not YAML or JSON: found unexpected end of stream while scanning a quoted"},
      {"a: 'SECRET\n\n  \n", "in.yaml:1: not YAML or JSON: found unexpected end"},
      {"a: \"SECRET\n---\nb: c\n", "in.yaml:1: not YAML or JSON: found unexpected end"},
      {"\xFF\xFE"
       "a\0:\0 \0'\0b\0\n\0"s,
       "in.yaml:1: not YAML or JSON: found unexpected end"},
      {",", "in.yaml:1: not YAML or JSON"},
      {"{\"a\": \"SECRET\"}\n,\n", "in.yaml:2: not YAML or JSON"},
      {"  a: b\nc: SECRET\n", "in.yaml:2: not YAML or JSON"},
      {"a: [SECRET\n", "not YAML or JSON: did not find expected ',' or ']'"},
      {"a: b\n\nc: \x01SECRET\n", "in.yaml:3: not YAML or JSON: control characters"},
      {"a: b\n\xEF\xBB\xBFSECRET: d\n", "in.yaml:2: a byte order mark"},
      {"a: b\nc: *SECRET\n", "in.yaml:2: an alias names no anchor"},
      {"a: &x [*x]", "in.yaml:1: an alias stands inside its own anchor"},
      {"a: {{ .SECRET }}\n", "in.yaml:1: a key is not text"},
      {"<<: SECRET", "in.yaml:1: a merge key takes a map"},
      {"a: b\nc: SECRET\xE9\n", "in.yaml:2: a value is not UTF-8"},
  };
  for (const auto& row : cases) {
    CAPTURE(row.first);
    CHECK(refusal(row.first) == has(row.second));
    CHECK(refusal(row.first).find("SECRET") == std::string::npos);
  }
}

TEST_CASE("a value that YAML would take for a tag or an anchor is refused, not cut short") {
  for (const std::string value :
       {"!has(object.SECRET) && request.name != 'x'", "!has(SECRET)", "!SECRET", "! has(SECRET)",
        "!(a || SECRET)", "!!has(SECRET)", "!= SECRET", "&& SECRET", "&a&b SECRET", "!has(a) && !has(SECRET)",
        "!a || SECRET", "!a ? b : SECRET", "[!SECRET a]", "!Sub [SECRET]", "!Sub {a: SECRET}",
        "*.SECRET.com"}) {
    for (const char* rest : {"", "\nd: e\n"}) {
      CAPTURE(value);
      const std::string message = refusal(
          "\xEF\xBB\xBF"
          "a: \u00e9\nexpression: " +
          value + rest);
      CHECK(message == has("in.yaml:2: "));
      CHECK(message == has(" in quotes"));
      CHECK(message.find("SECRET") == std::string::npos);
    }
    CHECK(parse_yaml("a: \"" + value + '"', "in", Scalars::text).at(0).at("a") == value.c_str());
  }
}

TEST_CASE("tags and anchors that lose nothing are read") {
  CHECK(as_json("- !!str 1\n- ! '*'\n- !!python/unicode 'a'\n- !!binary aGk=\n- !!null ''\n- !!seq [b]\n"
                "- &my_name-1 c\n- d && !e\n- >-\n  !f") ==
        R"(["1","*","a","hi",null,["b"],"c","d && !e","!f"])");
  CHECK(refusal("a: !!binary '?'") == has("not base64"));
}

TEST_CASE("every escape gives its character, in every encoding") {
  const std::string text = R"(a: ["\_\N\L\P\xA0\x85\xe9\u00a0\_", '\_', "\\_"])";
  const std::string expected =
      "{\"a\":[\"\u00a0\u0085\u2028\u2029\u00a0\u0085\u00e9\u00a0\u00a0\",\"\\\\_\",\"\\\\_\"]}";
  CHECK(as_json(text) == expected);
  for (const std::string& mark : {"\xFF\xFE"s, "\xFE\xFF"s, "\xFF\xFE\0\0"s, "\0\0\xFE\xFF"s}) {
    const std::string padding(mark.size() - 1, '\0');
    std::string wide = mark;
    for (const char c : text) wide += mark[0] == '\xFF' ? c + padding : padding + c;
    CHECK(as_json(wide) == expected);
  }
  // In Windows-1252 this byte is an ellipsis, not `\N`.
  CHECK(refusal("a: \"b\x85\"") == has("not UTF-8"));
}

TEST_CASE("the limits hold for all texts of one input together") {
  const std::vector<std::pair<std::string, const char*>> cases{
      {"- &x [" + repeat("a,", 100) + "]" + repeat("\n- *x", 1100), "200000 values"},
      {"- &x " + repeat("a", 100'000) + repeat("\n- *x", 100), "bytes of text"},
  };
  for (const auto& row : cases) {
    YamlTotals totals;
    CHECK(parse_yaml(row.first, "first", Scalars::text, totals).size() == 1);
    const std::string message = error_of([&] { parse_yaml(row.first, "second", Scalars::text, totals); });
    CHECK(message.starts_with("second:"));
    CHECK(message == has(row.second));
  }
  YamlTotals totals{.input_bytes = limits::input_bytes - 4};
  CHECK(parse_yaml("a: b", "first", Scalars::text, totals).size() == 1);
  CHECK(error_of([&] { parse_yaml("a: b", "second", Scalars::text, totals); }) ==
        has("second brings the input past the limit of 32 MiB"));
}

TEST_CASE("YAML past a limit is refused") {
  const auto nested = [](std::size_t depth, const char* core) {
    return repeat("[", depth) + core + repeat("]", depth);
  };
  CHECK(refusal(nested(limits::yaml_depth, "")) == "no error");
  CHECK(refusal(nested(limits::yaml_depth + 1, "")) == has("64 levels"));
  CHECK(refusal("- &x " + nested(40, "") + "\n- " + nested(40, "*x")) == has("64 levels"));
  CHECK(refusal(repeat("- ", 100'000)) == has("64 levels"));
  CHECK(refusal(repeat("[", limits::input_file_bytes)) == has("64 levels"));
  CHECK(refusal("- &x " + repeat("a", 100'000) + repeat("\n- *x", 200)) == has("bytes of text"));

  std::string doubling = "- &a0 x\n";
  for (int level = 1; level < 40; ++level)
    doubling += fmt::format("- &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  CHECK(refusal(doubling) == has("200000 values"));
}

TEST_CASE("YAML is written in block style") {
  const json::value document = parse_json(
      R"({"a":{"b":[{"c":1,"d":[true,null]},["e"]],"f":{},"g":[]},"url":"https://h:1/p","x":1e20})", "");
  CHECK(to_yaml({document, json::value("z")}) == R"(---
a:
  b:
  - c: 1
    d:
    - true
    - null
  - - e
  f: {}
  g: []
url: https://h:1/p
x: 1.0e+20
---
z
)");
}

TEST_CASE("strings that YAML 1.1 would take for something else are quoted") {
  for (const std::string text :
       {"*",     "",     "no",         "No", "y",  "OFF",  "Null", "1.10", "~",   "0x1", "1_000",
        "12:30", ".inf", "2001-01-01", "=",  "<<", "a: b", "a #b", "a:",   "- a", " a"}) {
    CHECK(to_yaml({json::value(text)}) == "---\n\"" + text + "\"\n");
  }
  CHECK(to_yaml({json::value("\n\t\x7f\u0085\u2028\"\\")}) ==
        "---\n"
        R"("\n\u0009\u007f\u0085\u2028\"\\")"
        "\n");
  CHECK(error_of([] { to_yaml({json::value("\xE9")}); }) == has("not UTF-8"));
}

TEST_CASE("whatever is written as YAML reads back") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const std::vector<json::value> documents{awkward_value(random, 3),
                                             json::object{{repeat("kk", seed), awkward_value(random, 2)}}};
    const std::string text = to_yaml(documents);
    CAPTURE(seed);
    CAPTURE(text);
    REQUIRE((parse_yaml(text, "out", Scalars::typed) == documents));
  }
}

TEST_CASE("damaged YAML is read or refused by line") {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    std::string text = "a: &x {b: [c, 'd']}\n---\n- &y |\n  e\n- <<: {f: \"g\"}\n  ? h\n  : *y\n";
    for (int edit = 0; edit < 3; ++edit)
      text.replace(random() % text.size(), random() % 3, awkward_string(random));
    const std::string outcome = refusal(text);
    CAPTURE(seed);
    REQUIRE((outcome == "no error" || outcome.starts_with("in.yaml:")));
  }
}

}  // namespace webhook_init::test
