#include "http/route.hpp"

#include <algorithm>
#include <boost/url/parse.hpp>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "pki/names.hpp"

namespace webhook_init::http {
namespace {

struct Protocol {
  std::string_view name;
  Scheme scheme;
  std::uint16_t port;
};

constexpr Protocol protocols[] = {{"http", Scheme::http, 80},
                                  {"https", Scheme::https, 443},
                                  {"socks5", Scheme::socks5, 1080},
                                  {"socks5h", Scheme::socks5, 1080}};

std::optional<Peer> parse_peer(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->encoded_host().empty()) return std::nullopt;
  const Protocol* protocol = std::ranges::find(protocols, lower(url->scheme()), &Protocol::name);
  if (protocol == std::end(protocols)) return std::nullopt;

  Peer peer;
  peer.scheme = protocol->scheme;
  peer.host = url->encoded_host_address();
  peer.port = protocol->port;
  // Boost.URL 1.81 lets a port past 65535 wrap around.
  const std::string_view port = url->port();
  if (!port.empty() && std::from_chars(port.begin(), port.end(), peer.port).ec != std::errc())
    return std::nullopt;
  peer.authority = url->encoded_host_and_port();
  peer.path = url->encoded_path();
  peer.path.erase(peer.path.find_last_not_of('/') + 1);
  peer.user = url->user();
  peer.password = url->password();
  return peer;
}

}  // namespace

std::string Peer::address() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

std::string Route::describe() const {
  return proxy ? fmt::format("{} through the proxy {}", server.address(), proxy->address())
               : server.address();
}

Route route_to(const Endpoint& endpoint) {
  const std::optional<Peer> server = parse_peer(endpoint.url);
  if (!server || server->scheme == Scheme::socks5) {
    throw Error(reason::cluster_access_invalid,
                "the server's address is malformed; write it as https://HOST:PORT, an IPv6 HOST in brackets");
  }
  Route route{*server, endpoint.server_name.empty() ? server->host : endpoint.server_name, std::nullopt};
  if (endpoint.proxy_url.empty()) return route;
  route.proxy = parse_peer(endpoint.proxy_url);
  if (!route.proxy) {
    throw Error(
        reason::cluster_access_invalid,
        "the URL in --proxy-url, proxy-url, HTTPS_PROXY or HTTP_PROXY is malformed; write it as http://, "
        "https:// or socks5://[USER:PASSWORD@]HOST:PORT, "
        "with the user and the password percent-encoded");
  }
  return route;
}

bool is_ip_address(const std::string& host) { return pki::parse_address(host).has_value(); }

}  // namespace webhook_init::http
