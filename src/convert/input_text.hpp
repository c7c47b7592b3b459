#pragma once

#include "base/file.hpp"
#include "manifests/inputs.hpp"

namespace webhook_init::convert {

/// One file or standard input, held whole.
class InputText {
 public:
  /// Throws an Error past `limit` bytes.
  InputText(const manifests::Input& input, std::size_t limit);

  std::string_view name() const { return name_; }
  std::string_view utf8() const { return decoded_ ? *decoded_ : file_.bytes(); }

 private:
  std::string name_;
  LargeFile file_;
  std::optional<std::string> decoded_;
};

}  // namespace webhook_init::convert
