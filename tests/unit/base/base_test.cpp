#include <random>

#include "base/deadline.hpp"
#include "base/duration.hpp"
#include "base/file.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/log.hpp"
#include "support/helpers.hpp"

namespace webhook_init::test {

using namespace std::chrono_literals;

TEST_CASE("durations read as Go's do, with days and years") {
  CHECK(parse_duration("0") == 0s);
  CHECK(parse_duration("1h30m") == 90min);
  CHECK(parse_duration("1.5s") == 1500ms);
  CHECK(parse_duration(".5h") == 30min);
  CHECK(parse_duration("+2000us") == 2ms);
  CHECK(parse_duration("1y1d") == 366 * 24h);
  for (const char* text : {"", "+", "5", "s", "-1s", "1w", "1 h", "1..2s", ".s", "1e3s", "201y", "1H"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_duration(text));
  }
}

TEST_CASE("a printed duration reads back, short by less than its second unit") {
  CHECK(format_duration(10 * year / 3) == "3y121d");
  CHECK(format_duration(0s) == "0s");
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    const Duration length(random() % (std::uint64_t{1} << random() % 42));
    const Duration read = parse_duration(format_duration(length)).value();
    CHECK(read <= length);
    CHECK(length - read <= length / 24);
  }
}

TEST_CASE("times") {
  CHECK(format_time(ManualClock::start) == "2027-01-15T08:00:00Z");
  CHECK(parse_time("2027-01-15T09:00:00+01:00", "%FT%T%z") == ManualClock::start);
  CHECK_FALSE(parse_time("2027-01-15 and more", "%F"));
}

TEST_CASE("a timeout names everything that was awaited") {
  ManualClock clock;
  Deadline deadline(clock, 5s);
  Wait outer(deadline);
  outer.pause("the Secret");
  Wait inner(deadline);
  CHECK(error_of([&] { inner.pause("the server", 1h); }) ==
        "timed out after 5s (--timeout) waiting for the Secret; and for the server");
  CHECK(clock.elapsed() == 5s);
}

TEST_CASE("pauses grow to a second") {
  ManualClock clock;
  Deadline deadline(clock, 1h);
  Wait wait(deadline);
  for (int round = 0; round < 8; ++round) wait.pause("x");
  CHECK(wait.length() == 20ms + 40ms + 80ms + 160ms + 320ms + 640ms + 1s + 1s);
}

TEST_CASE("a deadline can be brought forward for a while, and never put off") {
  ManualClock clock;
  Deadline deadline(clock, 1min);
  Wait wait(deadline);
  {
    const ScopedTimeout limit(deadline, 10s);
    const ScopedTimeout later(deadline, Duration::max());
    CHECK(error_of([&] { wait.pause("x", 1h); }) == "timed out after 10s waiting for x");
  }
  CHECK(deadline.remaining() == 50s);
  CHECK(error_of([&] { wait.pause("x", 1h); }) == "timed out after 1m (--timeout) waiting for x");
}

TEST_CASE("base64") {
  for (const std::string& bytes : {std::string(), std::string("a"), std::string(1000, '\xff')}) {
    CHECK(base64_decode(base64_encode(bytes)) == bytes);
  }
  CHECK(base64_decode("YW\r\nJj") == "abc");
  for (const char* text : {"Y", "YW!j", "YWJj-YWJj"}) CHECK_FALSE(base64_decode(text));
}

TEST_CASE("a message cannot forge a log line") {
  CHECK(printable("caf\u00e9\n\x1b[0m\xff") == "caf\u00e9\\x0a\\x1b[0m\\xff");
  log::configure({.level = log::Level::silent, .format = log::Format::json});
  const json::value line = parse_json(log::render(log::Level::warning, "a\"\n\xff"), "the line");
  CHECK(string_at(line, "/msg") == "a\"\\x0a\\xff");
  CHECK(string_at(line, "/level") == "warning");
}

TEST_CASE("JSON of the wrong shape or past a limit is refused by name") {
  const json::value object = parse_json(R"({"a": {"b": 1, "c": null}})", "it");
  CHECK(integer_at(object, "/a/b") == 1);
  CHECK(string_at(object, "/a/c").empty());
  CHECK(array_at(object, "/x/y").empty());
  CHECK(error_of([&] { string_at(object, "/a/b"); }) == has("/a/b has the wrong type"));
  CHECK(error_of([] { parse_json("<html>", "it"); }) == has("it is not JSON"));
  CHECK(error_of([] { parse_json(std::string(1000, '['), "it"); }) == has("limit of 256 levels"));
  std::string tiny_elements = "[";
  while (tiny_elements.size() < limits::reply_bytes) tiny_elements += "[0,0,0,0,0,0,0,0],";
  CHECK(error_of([&] { parse_json(tiny_elements + "0]", "it"); }) == has("limit of 64 MiB"));
}

TEST_CASE("a text file reads the same in every encoding that has a byte order mark") {
  using namespace std::string_literals;
  const TempDirectory directory;
  for (const std::string& bytes :
       {"\xEF\xBB\xBF-\U0001f600"s, "\xFF\xFE-\0\x3D\xD8\0\xDE"s, "\xFE\xFF\0-\xD8\x3D\xDE\0"s,
        "\xFF\xFE\0\0-\0\0\0\0\xF6\x01\0"s, "\0\0\xFE\xFF\0\0\0-\0\x01\xF6\0"s}) {
    const auto path = directory.write("ca.crt", bytes);
    CHECK(read_file(path) == "-\U0001f600");
    CHECK(read_bytes(path) == bytes);
  }
  CHECK(file_mentions(directory.write("a.go", "\xFF\xFEx\0Y\0"s), "xy"));
  for (const std::string& bytes : {"-\0-\0"s, "\0-\0-"s}) {
    CHECK(error_of([&] { read_file(directory.write("ca.crt", bytes)); }) ==
          has("ca.crt: UTF-16 or UTF-32 text needs a byte order mark"));
  }
}

TEST_CASE("a phrase is found wherever it lies in a file") {
  const TempDirectory directory;
  for (std::size_t offset = 16384 - 8; offset <= 16384; ++offset) {
    const auto path = directory.write("a", std::string(offset, ' ') + "Phrase");
    CHECK(file_mentions(path, "phrase"));
    CHECK_FALSE(file_mentions(path, "phrases"));
  }
}

TEST_CASE("files") {
  const TempDirectory directory;
  CHECK(read_file(directory.write("a", "text")) == "text");
  CHECK(error_of([&] { read_file(directory.path() / "b"); }) == has("No such file"));
  CHECK(error_of([&] { read_file(directory.path()); }) == has("Is a directory"));
  CHECK(error_of([] { read_file("/dev/zero"); }) == has("limit of 8 MiB"));
}

}  // namespace webhook_init::test
