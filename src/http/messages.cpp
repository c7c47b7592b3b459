#include "http/messages.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <iomanip>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "pki/names.hpp"

namespace webhook_init::http {
namespace {

bool is_control(unsigned char c) { return c < ' ' || c == 0x7F; }

bool is_word(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) { return c > ' ' && c < 0x7F; });
}

std::string header_line(std::string_view name, std::string_view value) {
  if (!is_word(name) || name.find(':') != std::string_view::npos) {
    throw Error(reason::cluster_access_invalid, "\"{}\" cannot be the name of an HTTP header",
                printable(name));
  }
  if (std::ranges::any_of(value, is_control)) {
    throw Error(reason::cluster_access_invalid,
                "the value for the {} header holds a line break or another control character; remove it",
                name);
  }
  return fmt::format("{}: {}\r\n", name, value);
}

std::string proxy_login_line(const Peer& proxy) {
  if (proxy.user.empty() && proxy.password.empty()) return "";
  return header_line("Proxy-Authorization", "Basic " + base64_encode(proxy.user + ':' + proxy.password));
}

}  // namespace

std::string request_message(const Route& route, const Request& request, const Headers& shared) {
  if (!is_word(request.method) || !is_word(request.target)) {
    throw Error(reason::cluster_access_invalid, "cannot send \"{} {}\": it is not percent-encoded",
                printable(request.method), printable(request.target));
  }
  const std::string origin = route.forwarded() ? "http://" + route.server.authority : "";
  std::string message =
      fmt::format("{} {}{}{} HTTP/1.1\r\n", request.method, origin, route.server.path, request.target);
  message += header_line("Host", route.server.authority);
  if (route.forwarded()) message += proxy_login_line(route.first_hop());
  for (const auto& [name, value] : shared) message += header_line(name, value);
  for (const auto& [name, value] : request.headers) message += header_line(name, value);
  if (!request.body.empty() || request.method != "GET") {
    message += header_line("Content-Length", std::to_string(request.body.size()));
  }
  return std::move(message) + "\r\n" + request.body;
}

std::string connect_message(const Peer& proxy, const Peer& server) {
  return fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", server.address(),
                     proxy_login_line(proxy));
}

std::optional<std::string> parse_warning(const std::string& header) {
  std::string code;
  std::string agent;
  std::string text;
  std::istringstream(header) >> code >> agent >> std::quoted(text);
  return code == "299" && !text.empty() ? std::optional(text) : std::nullopt;
}

std::optional<Time> parse_http_date(const std::string& text) {
  return parse_time(text, "%a, %d %b %Y %T GMT");
}

std::optional<Duration> parse_retry_after(const std::string& text, std::optional<Time> date) {
  std::uint32_t seconds = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (problem == std::errc() && *end == '\0') return std::chrono::seconds(seconds);
  const std::optional<Time> until = parse_http_date(text);
  if (!until || !date) return std::nullopt;
  return std::max<Duration>(*until - *date, Duration::zero());
}

namespace socks5 {
namespace {

constexpr char ipv4_address = 1;
constexpr char host_name = 3;
constexpr char ipv6_address = 4;

std::string counted(const std::string& text, std::string_view what) {
  if (text.size() > 255)
    throw Error(reason::cluster_access_invalid, "the {} is longer than the 255 bytes that SOCKS5 can carry",
                what);
  return static_cast<char>(text.size()) + text;
}

std::string typed_address(const std::string& host) {
  if (const auto bytes = pki::parse_address(host))
    return (bytes->size() == 4 ? ipv4_address : ipv6_address) + *bytes;
  return host_name + counted(host, "server's name");
}

}  // namespace

std::string greeting(const Peer& proxy) {
  if (proxy.user.empty()) return {version, 1, no_login};
  return {version, 2, no_login, password_login};
}

std::string login(const Peer& proxy) {
  constexpr char login_version = 1;
  return login_version + counted(proxy.user, "proxy's user name") +
         counted(proxy.password, "proxy's password");
}

std::string connect(const Peer& server) {
  constexpr char connect_command = 1;
  return std::string{version, connect_command, 0} + typed_address(server.host) +
         static_cast<char>(server.port >> 8) + static_cast<char>(server.port);
}

std::size_t reply_rest_bytes(std::string_view start) {
  constexpr std::size_t port_bytes = 2;
  if (start[3] == host_name) return static_cast<unsigned char>(start[4]) + port_bytes;
  return (start[3] == ipv6_address ? 16 : 4) - 1 + port_bytes;
}

std::string_view refusal_reason(char code) {
  switch (code) {
    case 2:
      return "its rules forbid the connection";
    case 3:
    case 4:
      return "it has no route to the server";
    case 5:
      return "the server refused the connection";
    default:
      return "it could not connect";
  }
}

}  // namespace socks5
}  // namespace webhook_init::http
