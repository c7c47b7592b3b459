#include "convert/input_text.hpp"

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"

namespace webhook_init::convert {

InputText::InputText(const manifests::Input& input, std::size_t limit)
    : name_(input.name()), file_(input.path, limit) {
  const std::string_view bytes = file_.bytes();
  if (bytes.size() > limit) {
    throw Error(reason::limit_exceeded, "{} brings the input past the limit of {} MiB; convert it in parts",
                name_, limits::converted_bytes / limits::mebibyte);
  }
  if (is_wide_text(bytes)) decoded_ = decode_text(bytes, name_);
}

}  // namespace webhook_init::convert
