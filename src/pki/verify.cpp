#include "pki/verify.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "pki/go_rules.hpp"
#include "pki/openssl.hpp"

namespace webhook_init::pki {
namespace {

/// Where Go gives up too.
constexpr int most_links_tried = 100;

void release_stack(STACK_OF(X509) * stack) { sk_X509_free(stack); }

Owned<STACK_OF(X509), release_stack> stack_of(const Bundle& bundle) {
  Owned<STACK_OF(X509), release_stack> stack(sk_X509_new_null());
  for (const Certificate& certificate : bundle) {
    require(sk_X509_push(stack.get(), certificate.get()) > 0, "verify a certificate");
  }
  return stack;
}

/// Holds OpenSSL to the path that we chose. It would otherwise insist on matching key identifiers.
int is_next_on_path(X509_STORE_CTX* context, X509* subject, X509* issuer) {
  const auto& path = *static_cast<const Bundle*>(X509_STORE_CTX_get_app_data(context));
  const auto adjacent = [&](const auto& one, const auto& next) {
    return one.get() == subject && next.get() == issuer;
  };
  return std::ranges::adjacent_find(path, adjacent) != path.end() ? 1 : 0;
}

/// Waives what Go does not check, and what `why_go_rejects_path` has judged by Go's rules.
int waive(int passed, X509_STORE_CTX* context) {
  switch (X509_STORE_CTX_get_error(context)) {
    case X509_V_ERR_INVALID_CA:
    case X509_V_ERR_UNHANDLED_CRITICAL_EXTENSION:
    case X509_V_ERR_PERMITTED_VIOLATION:
    case X509_V_ERR_EXCLUDED_VIOLATION:
    case X509_V_ERR_SUBTREE_MINMAX:
    case X509_V_ERR_UNSUPPORTED_CONSTRAINT_TYPE:
    case X509_V_ERR_UNSUPPORTED_NAME_SYNTAX:
    case X509_V_ERR_UNNESTED_RESOURCE:
      return 1;
    default:
      return passed;
  }
}

/// An X509_V_ code.
int verify_with_openssl(Bundle path) {
  // OpenSSL follows no path through a certificate that it takes for self-signed, as when Knative and many
  // charts give leaf and CA one subject, or that has an extension which only Go tolerates.
  const auto is_dead_end = [&](const Certificate& link) {
    const int self_signed = X509_self_signed(link.get(), 0);
    return self_signed < 0 || (self_signed == 1 && link != path.back());
  };
  if (path.size() == 1 || std::ranges::any_of(path, is_dead_end)) {
    const auto broken = [](const auto& one, const auto& next) { return !one.is_signed_by(next); };
    return std::ranges::adjacent_find(path, broken) == path.end() ? X509_V_OK
                                                                  : X509_V_ERR_CERT_SIGNATURE_FAILURE;
  }
  const auto presented = stack_of(path);
  const auto trusted = stack_of({path.back()});
  const Owned<X509_STORE, X509_STORE_free> store(X509_STORE_new());
  const Owned<X509_STORE_CTX, X509_STORE_CTX_free> context(X509_STORE_CTX_new());
  require(store && context, "verify a certificate");
  X509_STORE_set_check_issued(store.get(), is_next_on_path);
  X509_STORE_set_verify_cb(store.get(), waive);
  require(X509_STORE_CTX_init(context.get(), store.get(), path.front().get(), presented.get()) == 1 &&
              X509_STORE_CTX_set_app_data(context.get(), &path) == 1 &&
              X509_VERIFY_PARAM_add0_policy(X509_STORE_CTX_get0_param(context.get()),
                                            OBJ_nid2obj(NID_any_policy)) == 1,
          "verify a certificate");
  X509_STORE_CTX_set0_trusted_stack(context.get(), trusted.get());
  // As in Go, any certificate of a bundle is a root CA, and policy constraints count.
  X509_STORE_CTX_set_flags(context.get(),
                           X509_V_FLAG_PARTIAL_CHAIN | X509_V_FLAG_NO_CHECK_TIME | X509_V_FLAG_POLICY_CHECK);
  if (X509_verify_cert(context.get()) == 1) return X509_V_OK;
  const int error = X509_STORE_CTX_get_error(context.get());
  return error == X509_V_OK ? X509_V_ERR_UNSPECIFIED : error;
}

/// Tries each path by name, since OpenSSL stops at the first and Go does not: an intermediate may be there
/// twice, cross-signed or renewed.
class Search {
 public:
  Search(const Bundle& presented, const Certificate& root_ca, Purpose purpose)
      : presented_(presented), root_ca_(root_ca), purpose_(purpose) {}

  Verdict run() {
    follow({presented_.front()});
    ERR_clear_error();
    return std::move(verdict_);
  }

 private:
  void follow(const Bundle& path) {
    if (path.back() == root_ca_) return judge(path);
    for (const Certificate& next : merged({root_ca_}, presented_)) {
      const auto is_same_party = [&](const Certificate& link) {
        return link.key_id() == next.key_id() && link.names() == next.names() &&
               link.subject() == next.subject();
      };
      if (!path.back().names_as_issuer(next) || std::ranges::any_of(path, is_same_party)) continue;
      if (++tried_ > most_links_tried) return;
      follow(merged(path, {next}));
    }
  }

  void judge(const Bundle& path) {
    const int error = verify_with_openssl(path);
    std::string why = why_go_rejects_path(path, purpose_);
    // Another CA of the same name signed it, so this is no path, and its faults would mislead.
    if (error == X509_V_ERR_CERT_SIGNATURE_FAILURE) return;
    if (why.empty() && error != X509_V_OK) {
      why = fmt::format("the chain from {} to {} does not verify ({}); reissue it", path.front().subject(),
                        root_ca_.subject(), X509_verify_cert_error_string(error));
    }
    if (!why.empty()) {
      verdict_.error = std::move(why);
      return;
    }
    Validity validity = root_ca_.validity();
    for (const Certificate& link : path) {
      validity = {std::max(validity.start, link.validity().start),
                  std::min(validity.end, link.validity().end)};
    }
    verdict_.periods.push_back(validity);
  }

  const Bundle& presented_;
  const Certificate& root_ca_;
  Purpose purpose_;
  Verdict verdict_;
  int tried_ = 0;
};

}  // namespace

Verdict verify(const Bundle& presented, const Certificate& root_ca, Purpose purpose) {
  std::string why = why_go_rejects_handshake(presented);
  ERR_clear_error();
  if (!why.empty()) return {.error = std::move(why)};
  return Search(presented, root_ca, purpose).run();
}

}  // namespace webhook_init::pki
