// Linked only into the static binary, where the linker's --wrap sends OpenSSL's own calls here. A release of
// OpenSSL that renames the provider's function fails to link, and one that renames another is only larger.

#include <openssl/core.h>
#include <openssl/core_dispatch.h>
#include <openssl/ec.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

namespace {

/// On first use OpenSSL indexes every algorithm of that operation, which took a third of our time. These are
/// all that TLS with a Go server needs, and the keys that Go can read.
bool is_needed(int operation, std::string_view names) {
  const std::string_view name = names.substr(0, names.find(':'));
  const auto is_one_of = [&](auto... wanted) { return ((name == wanted) || ...); };
  switch (operation) {
    case OSSL_OP_CIPHER:
      // The last three are for the random generator and for keystores.
      return is_one_of("AES-128-GCM", "AES-256-GCM", "ChaCha20-Poly1305", "AES-128-CBC", "AES-256-CBC",
                       "AES-256-CTR", "AES-256-ECB", "DES-EDE3-CBC");
    case OSSL_OP_ENCODER:
      return is_one_of("RSA", "EC", "ED25519");
    default:
      return !name.starts_with("SLH-DSA") && !name.starts_with("SM") && !is_one_of("DH", "DHX");
  }
}

OSSL_FUNC_provider_query_operation_fn* query_all = nullptr;

const OSSL_ALGORITHM* query_needed(void* provider, int operation, int* no_cache) {
  static std::array<std::vector<OSSL_ALGORITHM>, OSSL_OP__HIGHEST + 1> by_operation;
  const OSSL_ALGORITHM* all = query_all(provider, operation, no_cache);
  if (all == nullptr) return all;
  std::vector<OSSL_ALGORITHM>& needed = by_operation.at(operation);
  if (needed.empty()) {
    for (; all->algorithm_names != nullptr; ++all) {
      if (is_needed(operation, all->algorithm_names)) needed.push_back(*all);
    }
    needed.push_back({});
  }
  return needed.data();
}

}  // namespace

extern "C" {

OSSL_provider_init_fn __real_ossl_default_provider_init;

int __wrap_ossl_default_provider_init(const OSSL_CORE_HANDLE* handle, const OSSL_DISPATCH* core,
                                      const OSSL_DISPATCH** functions, void** provider) {
  if (__real_ossl_default_provider_init(handle, core, functions, provider) != 1) return 0;
  static std::vector<OSSL_DISPATCH> replaced;
  for (const OSSL_DISPATCH* function = *functions; function->function_id != 0; ++function) {
    replaced.push_back(*function);
    if (function->function_id != OSSL_FUNC_PROVIDER_QUERY_OPERATION) continue;
    query_all = OSSL_FUNC_provider_query_operation(function);
    replaced.back().function = reinterpret_cast<void (*)()>(query_needed);
  }
  replaced.push_back({});
  *functions = replaced.data();
  return 1;
}

// On arm64 the SM2 curve, which Go cannot read, has code of its own with a table of 0.5 MB. This is the
// general code, as on amd64.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
const EC_METHOD* __wrap_EC_GFp_sm2p256_method() { return EC_GFp_mont_method(); }
#pragma GCC diagnostic pop

// AES-GCM for AVX-512 is 0.7 MB of code, and paging it in costs more than it saves on our few kilobytes.
int __wrap_ossl_vaes_vpclmulqdq_capable() { return 0; }

// As in an OpenSSL that was built without compression. Go offers none in TLS, and zstd alone is 0.7 MB.
void* __wrap_COMP_zlib() { return nullptr; }
void* __wrap_COMP_zlib_oneshot() { return nullptr; }
void* __wrap_COMP_zstd_oneshot() { return nullptr; }
void* __wrap_BIO_f_zlib() { return nullptr; }
void* __wrap_BIO_f_zstd() { return nullptr; }
void __wrap_ossl_comp_zlib_cleanup() {}
void __wrap_ossl_comp_zstd_cleanup() {}
}
