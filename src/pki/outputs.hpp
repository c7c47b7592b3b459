#pragma once

#include <array>

#include "base/text.hpp"
#include "pki/profile.hpp"

/// Other forms of a certificate and its key, under the names that cert-manager gives them.
namespace webhook_init::pki {

inline constexpr auto output_formats =
    std::to_array<std::string_view>({"der", "combined-pem", "pkcs12", "pkcs12-legacy"});

inline const std::string keystore_name = "keystore.p12";
inline const std::string truststore_name = "truststore.p12";

bool has_keystore(const Profile& profile);

/// Of the Secret's keys, and of the files.
Items output_names(const Profile& profile);

/// Each of `output_names`. A PKCS #12 file is salted, so one in `existing` that holds the right things stays.
StringMap outputs_of(const KeyPair& key_pair, const Bundle& cas, const Profile& profile,
                     const std::string& password, const StringMap& existing);

bool opens_keystore(std::string_view keystore, const std::string& password);

}  // namespace webhook_init::pki
