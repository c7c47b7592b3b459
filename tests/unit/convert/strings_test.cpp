#include "convert/strings.hpp"
#include "support/from_yaml.hpp"
#include "support/helpers.hpp"

namespace webhook_init::convert {
namespace {

using namespace test;

TEST_CASE("a name stands in a text only as a whole") {
  for (const char* text : {"tls", "--secret=tls", "ns/tls", "a tls b", "tls-old,tls"})
    CHECK(has_word(text, "tls"));
  for (const char* text : {"", "mtls", "tls2", "hook-tls", "tls.crt"}) CHECK(!has_word(text, "tls"));
  CHECK(!has_word("a b", ""));
}

TEST_CASE("an item that a list flag would split or trim is refused") {
  CHECK(list_item("server auth") == "server auth");
  for (const char* text : {"a,b", " a", "a "})
    CHECK(error_of([&] { list_item(text); }) == has("a comma or an outer space"));
}

TEST_CASE("each key and each string is visited with the keys that lead to it") {
  std::vector<std::string> visited;
  each_string(from_yaml("{a: [x, {b: z}, 1], c: true}"),
              [&](std::string_view text, const std::string& pointer) {
                visited.push_back(pointer + ':' + std::string(text));
              });
  CHECK(join(visited, " ") == ":a /a:x /a:b /a/b:z :c");
}

}  // namespace
}  // namespace webhook_init::convert
