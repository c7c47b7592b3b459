#include "http/network.hpp"

#include <openssl/crypto.h>

#include "base/error.hpp"
#include "http/pool.hpp"

namespace webhook_init::http {
namespace {

class SystemNetwork final : public Network {
 public:
  explicit SystemNetwork(Timeouts timeouts) : timeouts_(timeouts) {}

  std::unique_ptr<Transport> open(const Endpoint& endpoint) override {
    return std::make_unique<Pool>(endpoint, timeouts_);
  }

  std::string presented_chain(const std::string& address, const std::string& server_name,
                              Duration connect_limit, Duration time_limit) override {
    Timeouts timeouts = timeouts_;
    timeouts.connect = connect_limit;
    Pool pool({.url = "https://" + address, .server_name = server_name, .skip_verification = true}, timeouts);
    auto chain = pool.presented_chain(time_limit);
    if (const auto* failure = std::get_if<Failure>(&chain))
      throw Error(reason::connection_failed, "{}", failure->cause);
    return std::get<std::string>(std::move(chain));
  }

 private:
  Timeouts timeouts_;
};

}  // namespace

std::unique_ptr<Network> system_network(Timeouts timeouts) {
  // The error texts of TLS are loaded apart from libcrypto's.
  OPENSSL_init_crypto(
      OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS | OPENSSL_INIT_NO_ATEXIT, nullptr);
  return std::make_unique<SystemNetwork>(timeouts);
}

}  // namespace webhook_init::http
