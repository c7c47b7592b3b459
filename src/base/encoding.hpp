#pragma once

#include <string>
#include <string_view>

/// From a file's bytes to UTF-8.
namespace webhook_init {

/// Whether `bytes` open as UTF-16 or UTF-32 do.
bool is_wide_text(std::string_view bytes);

/// UTF-8 with no byte order mark. UTF-16, which PowerShell's `>` writes, and UTF-32 need their mark: without
/// it they are an Error that names `source`.
std::string decode_text(std::string_view bytes, std::string_view source);

std::string_view without_byte_order_mark(std::string_view text);

}  // namespace webhook_init
