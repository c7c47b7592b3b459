#include "kube/auth/credentials.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"

namespace webhook_init::kube::auth {
namespace {

std::string read_token(const std::filesystem::path& file) {
  std::string token(trim(load({"", file}, "token")));
  if (std::ranges::any_of(token, [](unsigned char c) { return c < ' ' || c > '~'; })) {
    throw Error(reason::cluster_access_invalid,
                "the token file {} holds more than one line of ASCII text; leave only the token in it",
                file.string());
  }
  return token;
}

std::string current_token(const User& user) {
  if (user.token_file.empty()) return user.token;
  try {
    return read_token(user.token_file);
  } catch (const Error&) {
    if (user.token.empty()) throw;
    return user.token;
  }
}

}  // namespace

std::string load(const PemSource& source, std::string_view what) {
  if (source.file.empty()) return source.data;
  std::string text;
  try {
    text = read_file(source.file);
  } catch (const Error& error) {
    throw Error(reason::cluster_access_invalid, "no {}: {}", what, error.what());
  }
  if (trim(text).empty())
    throw Error(reason::cluster_access_invalid, "no {}: {} is empty", what, source.file.string());
  return text;
}

Credentials read_credentials(const User& user) {
  Credentials credentials{"", load(user.certificate, "client certificate"), load(user.key, "client key")};
  if (const std::string token = current_token(user); !token.empty()) {
    credentials.authorization = "Bearer " + token;
  } else if (!user.username.empty()) {
    credentials.authorization = "Basic " + base64_encode(user.username + ':' + user.password);
  }
  return credentials;
}

}  // namespace webhook_init::kube::auth
