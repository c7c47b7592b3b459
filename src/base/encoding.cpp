#include "base/encoding.hpp"

#include <boost/locale/encoding_utf.hpp>

#include "base/error.hpp"

namespace webhook_init {
namespace {

using namespace std::string_view_literals;

template <typename Unit>
std::string from_units(std::string_view bytes) {
  const bool big_endian = !bytes.starts_with('\xFF');
  std::basic_string<Unit> code_units(bytes.size() / sizeof(Unit), 0);
  for (std::size_t at = 0; at < code_units.size() * sizeof(Unit); ++at) {
    const std::size_t place = big_endian ? sizeof(Unit) - 1 - at % sizeof(Unit) : at % sizeof(Unit);
    code_units[at / sizeof(Unit)] |= Unit(static_cast<unsigned char>(bytes[at])) << 8 * place;
  }
  return boost::locale::conv::utf_to_utf<char>(code_units.data() + 1, code_units.data() + code_units.size());
}

}  // namespace

bool is_wide_text(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") || bytes.find('\0') < 2;
}

std::string decode_text(std::string_view bytes, std::string_view source) {
  if (!is_wide_text(bytes)) return std::string(without_byte_order_mark(bytes));
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv))
    return from_units<char32_t>(bytes);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return from_units<char16_t>(bytes);
  throw Error(reason::input_invalid, "{}: UTF-16 or UTF-32 text needs a byte order mark; save it as UTF-8",
              source);
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

}  // namespace webhook_init
