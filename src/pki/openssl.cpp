#include "pki/openssl.hpp"

#include <openssl/err.h>
#include <openssl/objects.h>

#include <array>

#include "base/error.hpp"

namespace webhook_init::pki {

void require(bool succeeded, std::string_view action) {
  if (!succeeded)
    throw Error(reason::internal_error, "cannot {}: OpenSSL error {:08X}", action, ERR_peek_last_error());
}

Owned<BIO, BIO_free> new_buffer() { return Owned<BIO, BIO_free>(BIO_new(BIO_s_mem())); }

std::string text_of(BIO& buffer) {
  char* text = nullptr;
  const long length = BIO_get_mem_data(&buffer, &text);
  return {text, static_cast<std::size_t>(length)};
}

std::string_view bytes_of(const ASN1_STRING* string) {
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(string)),
          static_cast<std::size_t>(ASN1_STRING_length(string))};
}

std::string name_of(const ASN1_OBJECT* object) {
  if (const int kind = OBJ_obj2nid(object); kind != NID_undef) return OBJ_nid2sn(kind);
  std::array<char, 256> text{};
  OBJ_obj2txt(text.data(), text.size(), object, 1);
  return text.data();
}

}  // namespace webhook_init::pki
