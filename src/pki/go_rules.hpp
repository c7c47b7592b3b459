#pragma once

#include <string>

#include "pki/verify.hpp"

// Where Go's crypto/x509 and crypto/tls, and so the API server, differ from OpenSSL. Each function gives
// the cause and the remedy, or an empty string if Go accepts it.
namespace webhook_init::pki {

/// Why Go rejects `cas`, which lead from the signer of a server's certificate up to a root CA.
std::string why_go_rejects_cas(const Bundle& cas, Purpose purpose);

/// Why Go rejects `path`, which leads from a server's certificate up to a root CA. Dates, policies and
/// whether the signatures are right are left to the caller.
std::string why_go_rejects_path(const Bundle& path, Purpose purpose);

bool allows_server_auth(const Certificate& certificate);

/// Why Go ends the handshake with a server that sends `presented`, whatever it trusts.
std::string why_go_rejects_handshake(const Bundle& presented);

}  // namespace webhook_init::pki
