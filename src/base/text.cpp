#include "base/text.hpp"

#include <fmt/format.h>
#include <openssl/asn1.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <memory>

namespace webhook_init {
namespace {

const unsigned char* as_bytes(const char* text) { return reinterpret_cast<const unsigned char*>(text); }
unsigned char* as_bytes(char* text) { return reinterpret_cast<unsigned char*>(text); }

}  // namespace

std::string value_at(const StringMap& map, std::string_view key) {
  const auto found = map.find(key);
  return found == map.end() ? std::string() : found->second;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::format("{}", fmt::join(pieces, separator));
}

std::string join_some(std::vector<std::string> pieces, std::size_t most) {
  if (pieces.size() > most) {
    pieces[most - 1] = fmt::format("and {} more", pieces.size() - most + 1);
    pieces.resize(most);
  }
  return join(pieces);
}

std::string with_placeholders(std::string text, const StringMap& values) {
  for (const auto& [key, value] : values) {
    const std::string mark = "${" + key + '}';
    for (std::size_t at = text.find(mark); at != std::string::npos; at = text.find(mark, at + value.size()))
      text.replace(at, mark.size(), value);
  }
  return text;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const std::size_t first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return std::tolower(c); });
  return result;
}

std::optional<unsigned long> take_character(std::string_view& text) {
  unsigned long code = 0;
  const int length = UTF8_getc(as_bytes(text.data()), static_cast<int>(text.size()), &code);
  if (length <= 0 || code > 0x10FFFF) return std::nullopt;
  text.remove_prefix(length);
  return code;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text)) return false;
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    unsigned long code = 0;
    const int length = UTF8_getc(as_bytes(text.data()), static_cast<int>(text.size()), &code);
    const bool plain = length > 0 && code >= ' ' && (code < 0x7F || code > 0x9F);
    result += plain ? std::string(text.substr(0, length)) : fmt::format("\\x{:02x}", *as_bytes(text.data()));
    text.remove_prefix(plain ? length : 1);
  }
  return result;
}

std::string base64_encode(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(as_bytes(text.data()), as_bytes(bytes.data()), static_cast<int>(bytes.size())));
  return text;
}

std::optional<std::string> base64_decode(std::string_view text) {
  // OpenSSL takes a dash for the end of a PEM block, and would drop the rest in silence.
  if (text.find('-') != std::string_view::npos) return std::nullopt;
  const std::unique_ptr<EVP_ENCODE_CTX, decltype(&EVP_ENCODE_CTX_free)> decoder(EVP_ENCODE_CTX_new(),
                                                                                EVP_ENCODE_CTX_free);
  EVP_DecodeInit(decoder.get());
  std::string bytes(text.size(), '\0');
  int length = 0;
  int rest = 0;
  if (EVP_DecodeUpdate(decoder.get(), as_bytes(bytes.data()), &length, as_bytes(text.data()),
                       static_cast<int>(text.size())) < 0 ||
      EVP_DecodeFinal(decoder.get(), as_bytes(bytes.data()) + length, &rest) < 0) {
    return std::nullopt;
  }
  bytes.resize(length + rest);
  return bytes;
}

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(as_bytes(bytes.data()), bytes.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace webhook_init
