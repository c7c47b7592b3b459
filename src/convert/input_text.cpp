#include "convert/input_text.hpp"

#include <boost/locale/encoding_utf.hpp>
#include <cstdint>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace webhook_init::convert {
namespace {

std::string from_utf16(std::string_view bytes) {
  const std::size_t high = bytes.starts_with('\xFE') ? 0 : 1;
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
    units += static_cast<char16_t>(std::uint8_t(bytes[at + high]) << 8 | std::uint8_t(bytes[at + 1 - high]));
  return boost::locale::conv::utf_to_utf<char>(units);
}

}  // namespace

InputText::InputText(const manifests::Input& input, std::size_t limit)
    : name_(input.name()), file_(input.path, limit) {
  const std::string_view bytes = file_.bytes();
  if (bytes.size() > limit) {
    throw Error(reason::limit_exceeded, "{} brings the input past the limit of {} MiB; convert it in parts",
                name_, limits::converted_bytes / limits::mebibyte);
  }
  // PowerShell's `>` writes UTF-16.
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) decoded_ = from_utf16(bytes);
  refuse_wide_text(without_byte_order_mark(utf8()), name_);
}

}  // namespace webhook_init::convert
