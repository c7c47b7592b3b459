#include "pki/pem.hpp"

#include <openssl/pem.h>

#include "base/text.hpp"
#include "pki/openssl.hpp"

namespace webhook_init::pki {
namespace {

constexpr std::string_view begin_mark = "-----BEGIN ";
constexpr std::string_view dashes = "-----";

/// Whether `text` has nothing but blanks before its first line ends.
bool ends_line(std::string_view text) {
  const std::size_t next = text.find_first_not_of(" \t");
  return next == std::string_view::npos || text[next] == '\n' || text.substr(next).starts_with("\r\n");
}

// Not PEM_read_bio, which stumbles over blank lines that Go skips, and does not say what it forgave.
PemBlock read_block(std::string_view rest, bool starts_line) {
  rest.remove_prefix(begin_mark.size());
  const std::string_view text = rest.substr(0, rest.find(begin_mark));
  const std::string label(text.substr(0, text.find(dashes)));
  const std::string end_mark = "-----END " + label + std::string(dashes);
  const std::size_t start = label.size() + dashes.size();
  const std::size_t end = text.find(end_mark, start);
  if (end == std::string_view::npos) return {};

  const std::string_view body = text.substr(start, end - start);
  PemBlock block{.label = label};
  std::string encoded;
  for (const std::string& line : split(body, '\n')) {
    if (encoded.empty() && line.find(':') != std::string::npos) {
      block.has_headers = true;
    } else {
      encoded += line;
    }
  }
  std::erase_if(encoded, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
  auto der = base64_decode(encoded);
  if (!der) return {};
  block.der = std::move(*der);
  block.well_formed = starts_line && ends_line(body) && body.ends_with('\n') &&
                      ends_line(rest.substr(end + end_mark.size())) &&
                      encoded.size() == (block.der.size() + 2) / 3 * 4;
  return block;
}

}  // namespace

std::vector<PemBlock> read_pem(std::string_view text) {
  std::vector<PemBlock> blocks;
  for (std::size_t start = text.find(begin_mark); start != std::string_view::npos;) {
    blocks.push_back(read_block(text.substr(start), start == 0 || text[start - 1] == '\n'));
    start = text.find(begin_mark, start + begin_mark.size());
  }
  return blocks;
}

std::string write_pem(const std::string& label, std::string_view der) {
  const auto output = new_buffer();
  require(PEM_write_bio(output.get(), label.c_str(), "", reinterpret_cast<const unsigned char*>(der.data()),
                        static_cast<long>(der.size())) > 0,
          "write PEM");
  return text_of(*output);
}

}  // namespace webhook_init::pki
