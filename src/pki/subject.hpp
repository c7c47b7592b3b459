#pragma once

#include <openssl/x509.h>

#include <optional>
#include <string>

#include "pki/openssl.hpp"

/// Distinguished names in the form of RFC 4514, such as `CN=web,O=Example`, which OpenSSL only prints.
namespace webhook_init::pki {

/// Null if it is malformed.
Owned<X509_NAME, X509_NAME_free> parse_subject(std::string_view text);

std::string format_subject(const X509_NAME& name);

/// As `Certificate::subject` gives it. Nothing if it is malformed.
std::optional<std::string> canonical_subject(std::string_view text);

/// For the value of one attribute.
std::string escape_for_subject(std::string_view value);

}  // namespace webhook_init::pki
