#include "convert/document.hpp"

#include <doctest/doctest.h>

namespace webhook_init::convert {
namespace {

std::string without(std::string_view text, const std::string& pointer) {
  std::vector<Document> documents;
  split_documents(text, "input", documents);
  std::string written;
  documents.at(0).write_edited({{Edit::Action::remove, pointer}},
                               [&](std::string_view piece) { written += piece; });
  return written;
}

TEST_CASE("documents begin at a marker that stands at the start of its line, and at each JSON object") {
  std::vector<Document> documents;
  split_documents("a: 1\n--- # two\nb: |\n  ---\n----: 2\n\xEF\xBB\xBF---\r\n{\"c\": 3}{}\n", "input",
                  documents);
  REQUIRE(documents.size() == 4);
  CHECK(documents[0].content == "a: 1\n");
  CHECK(documents[1].opening == "--- # two\n");
  CHECK(documents[1].content == "b: |\n  ---\n----: 2\n");
  CHECK(documents[2].opening == "---\r\n");
  CHECK(documents[2].content == "{\"c\": 3}");
  CHECK(documents[3].source.first_line == 7);
}

TEST_CASE("an edit writes each value as kubectl reads it") {
  CHECK(without("gone: 1\nmode: 0644\non: off\nsize: 1e3\nq: '0644'\n'no': \"y\"\nat: 12:30\n", "/0/gone") ==
        "---\nmode: 420\n\"true\": false\nsize: 1000\nq: \"0644\"\n\"no\": \"y\"\nat: \"12:30\"\n");
}

TEST_CASE("a schema keeps its lines") {
  const std::string schema =
      "            text: |2\n                d\u00e9ep\n\n# a comment\n            type: 'x'\n";
  CHECK(without("---\n# Source: \u00e9.yaml\ngone: \u00e9\nversions:\n    -   name: v1\n        "
                "openAPIV3Schema:\n" +
                    schema + "        served: true\n",
                "/0/gone") == "---\n# Source: \u00e9.yaml\nversions:\n- name: v1\n  openAPIV3Schema:\n" +
                                  schema + "  served: true\n");
  CHECK(without("gone: 1\nv:\n openAPIV3Schema:\n  too: shallow", "/0/gone") ==
        "---\nv:\n  openAPIV3Schema:\n    too: shallow\n");
}

TEST_CASE("a schema in JSON becomes YAML") {
  CHECK(without(R"({"gone": 1, "a": [{"openAPIV3Schema": {"type": "on", "max": 2}, "b": 1}]})", "/0/gone") ==
        "---\na:\n- openAPIV3Schema:\n    type: \"on\"\n    max: 2\n  b: 1\n");
}

TEST_CASE("what only looks like a schema, or shares an anchor with the rest, is parsed with the rest") {
  CHECK(without("gone: 1\ntext: |\n  openAPIV3Schema:\n    type: object\n", "/0/gone") ==
        "---\ntext: \"openAPIV3Schema:\\n  type: object\\n\"\n");
  CHECK(without("gone: &a text\nv:\n  openAPIV3Schema:\n    type: *a\n", "/0/gone") ==
        "---\nv:\n  openAPIV3Schema:\n    type: text\n");
}

TEST_CASE("a list goes with its last item") {
  CHECK(without("kind: List\nitems: [{kind: A}, {kind: B}]\n", "/0/items/0") ==
        "---\nkind: List\nitems:\n- kind: B\n");
  CHECK(without("# about A\nkind: List\nitems: [{kind: A}]\n", "/0/items/0").empty());
}

}  // namespace
}  // namespace webhook_init::convert
