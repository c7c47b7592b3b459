#include "http/connection.hpp"

#include <poll.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/duration.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "http/messages.hpp"

namespace webhook_init::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using boost::system::system_error;
using Parser = beast::http::response_parser<beast::http::string_body>;
using Tls = asio::ssl::stream<tcp::socket&>;
using TlsInTls = asio::ssl::stream<Tls&>;

/// The most that one TLS record holds.
constexpr std::size_t read_bytes = 16384;

bool is_end_of_stream(const error_code& code) {
  return code == asio::error::eof || code == asio::ssl::error::stream_truncated;
}

std::string explain(const error_code& code) {
  if (is_end_of_stream(code)) return "the connection was closed";
  if (code == beast::http::error::partial_message) return "the reply was cut short";
  const bool unparsable = code.category() == make_error_code(beast::http::error::bad_version).category();
  return unparsable ? fmt::format("the reply is not HTTP/1.1 ({})", code.message()) : code.message();
}

Response to_response(Parser::value_type message) {
  Response response{static_cast<int>(message.result_int()), std::move(message.body())};
  response.date = parse_http_date(message[beast::http::field::date]);
  response.retry_after = parse_retry_after(message[beast::http::field::retry_after], response.date);
  for (const auto& field : message) {
    if (field.name() != beast::http::field::warning) continue;
    if (auto text = parse_warning(field.value())) response.warnings.push_back(std::move(*text));
  }
  return response;
}

}  // namespace

/// A proxy would not open the tunnel, but may later.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct EventLoop::Context {
  asio::io_context io{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};
};

/// Shared with the running coroutine, which may outlast the Connection.
class Connection::Link : public std::enable_shared_from_this<Link> {
 public:
  Link(asio::io_context& io, const Destination& destination)
      : destination_(destination), route_(destination.route), socket_(io), watchdog_(io) {}

  void start(awaitable<Event> work) {
    asio::co_spawn(socket_.get_executor(), conclude(std::move(work)),
                   [self = shared_from_this()](const std::exception_ptr& error) { self->error_ = error; });
  }

  awaitable<Event> open(std::vector<std::string> addresses) {
    co_await connect(std::move(addresses));
    allow(destination_.timeouts.handshake);
    if (route_.proxy) co_await pass_proxy(*route_.proxy);
    if (route_.server.scheme == Scheme::https) co_await secure(route_.server, route_.server_name);
    co_return Opened{};
  }

  awaitable<Event> exchange(std::string message) {
    stage_ = "a reply from " + route_.describe();
    reply_begun_ = false;
    allow(destination_.timeouts.reply);
    co_await write(std::move(message));
    while (true) {
      Parser parser;
      co_await read_header(parser);
      co_await read_body(parser);
      if (parser.get().result_int() / 100 == 1) continue;
      keep_alive_ = parser.keep_alive() && received_.size() == 0;
      co_return to_response(parser.release());
    }
  }

  std::optional<Event> take_event() {
    if (error_) std::rethrow_exception(error_);
    return std::exchange(event_, std::nullopt);
  }

  bool reusable() {
    pollfd hang_up{socket_.native_handle(), POLLRDHUP, 0};
    return keep_alive_ && socket_.is_open() && poll(&hang_up, 1, 0) == 0;
  }

  void abandon() {
    abandoned_ = true;
    close();
  }

  const std::string& stage() const { return stage_; }
  SSL* innermost_session() { return inner_ ? inner_->native_handle() : outer_->native_handle(); }

 private:
  awaitable<void> conclude(awaitable<Event> work) {
    try {
      event_ = co_await std::move(work);
    } catch (const system_error& error) {
      event_ = loss(error.code());
    } catch (const Refusal& refusal) {
      event_ = Lost{Lost::How::before_reply, refusal.what()};
    }
    watchdog_.cancel();
  }

  Lost loss(const error_code& code) const {
    if (silence_) {
      return {Lost::How::by_silence,
              fmt::format("gave up on {} after {}", stage_, format_duration(*silence_))};
    }
    if (code.category() == asio::error::get_ssl_category()) {
      const auto problem = lasting_tls_problem(static_cast<unsigned>(code.value()));
      if (problem) throw Error(reason::connection_failed, "cannot get {}: {}", stage_, *problem);
    }
    return {reply_begun_ ? Lost::How::during_reply : Lost::How::before_reply,
            fmt::format("could not get {}: {}", stage_, explain(code))};
  }

  /// Closes the socket after `length`, which fails whatever waits on it.
  void allow(Duration length) {
    silence_.reset();
    watchdog_.expires_after(length);
    watchdog_.async_wait([weak = weak_from_this(), length](const error_code& cancelled) {
      const std::shared_ptr<Link> self = weak.lock();
      if (cancelled || !self || self->watchdog_.expiry() > std::chrono::steady_clock::now()) return;
      self->silence_ = length;
      self->close();
    });
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);  // NOLINT(bugprone-unused-return-value): it returns that same code.
  }

  awaitable<void> connect(std::vector<std::string> addresses) {
    const Peer& hop = route_.first_hop();
    stage_ = fmt::format("a connection to {}{}", route_.proxy ? "the proxy " : "", hop.address());
    // Each address gets its share, so that one that drops packets does not hide the others.
    const Duration share = destination_.timeouts.connect / std::clamp<long>(std::ssize(addresses), 1, 5);
    error_code failure = asio::error::operation_aborted;
    for (const std::string& address : addresses) {
      if (!failure || abandoned_) break;
      close();
      allow(share);
      const tcp::endpoint endpoint(asio::ip::make_address(address), hop.port);
      co_await socket_.async_connect(endpoint, asio::redirect_error(use_awaitable, failure));
    }
    if (failure) throw system_error(failure);
    socket_.set_option(tcp::no_delay(true));
  }

  awaitable<void> secure(const Peer& peer, const std::string& name) {
    stage_ = "a TLS handshake with " + peer.address();
    SSL* session = destination_.tls->session_for(name).release();
    error_code failure;
    auto noting_failure = asio::redirect_error(use_awaitable, failure);
    if (outer_) {
      inner_ = std::make_unique<TlsInTls>(*outer_, session);
      co_await inner_->async_handshake(Tls::client, noting_failure);
    } else {
      outer_ = std::make_unique<Tls>(socket_, session);
      co_await outer_->async_handshake(Tls::client, noting_failure);
    }
    if (!failure) co_return;
    if (const auto reason = untrusted_reason(*session, name)) {
      throw Error(reason::connection_failed, "the server at {} is not trusted: {}", peer.address(), *reason);
    }
    throw system_error(failure);
  }

  awaitable<void> pass_proxy(const Peer& proxy) {
    if (proxy.scheme == Scheme::https) co_await secure(proxy, proxy.host);
    if (route_.forwarded()) co_return;
    stage_ = "a tunnel to " + route_.describe();
    if (proxy.scheme == Scheme::socks5) {
      co_await greet_socks5(proxy);
      co_await tunnel_by_socks5(proxy);
    } else {
      co_await tunnel_by_http(proxy);
    }
  }

  awaitable<void> tunnel_by_http(const Peer& proxy) {
    co_await write(connect_message(proxy, route_.server));
    Parser parser;
    parser.skip(true);
    co_await read_header(parser);
    // Nothing that came in the clear may pass for the server's reply.
    received_.clear();
    const unsigned status = parser.get().result_int();
    if (status / 100 == 2) co_return;
    if (status == 407) throw login_refused(proxy);
    const std::string answer = fmt::format("the proxy {} answered {} to CONNECT {}", proxy.address(), status,
                                           route_.server.address());
    if (status >= 500 || status == 408 || status == 429) throw Refusal(answer);
    throw Error(reason::connection_failed, "{}; allow that address there, or list it in NO_PROXY", answer);
  }

  awaitable<void> greet_socks5(const Peer& proxy) {
    co_await write(socks5::greeting(proxy));
    const std::string choice = co_await read_exactly(2);
    if (choice[0] != socks5::version) {
      throw Error(reason::connection_failed,
                  "the proxy {} does not speak SOCKS5; check the scheme of its URL", proxy.address());
    }
    if (choice[1] == socks5::no_login) co_return;
    if (choice[1] != socks5::password_login) throw login_refused(proxy);
    co_await write(socks5::login(proxy));
    const std::string verdict = co_await read_exactly(2);
    if (verdict[1] != 0) throw login_refused(proxy);
  }

  awaitable<void> tunnel_by_socks5(const Peer& proxy) {
    co_await write(socks5::connect(route_.server));
    const std::string start = co_await read_exactly(socks5::reply_start_bytes);
    if (start[1] != 0) {
      throw Refusal(fmt::format("the proxy {} did not reach {}: {}", proxy.address(), route_.server.address(),
                                socks5::refusal_reason(start[1])));
    }
    co_await read_exactly(socks5::reply_rest_bytes(start));
    received_.clear();
  }

  static Error login_refused(const Peer& proxy) {
    return Error(reason::connection_failed,
                 "the proxy {} wants a login that we lack; check USER:PASSWORD@ in its URL", proxy.address());
  }

  /// A failure is left for the next read to find: the peer may have said why before it hung up.
  awaitable<void> write(std::string bytes) {
    error_code ignored;
    auto unchecked = asio::redirect_error(use_awaitable, ignored);
    const asio::const_buffer buffer(bytes.data(), bytes.size());
    if (inner_) {
      co_await asio::async_write(*inner_, buffer, unchecked);
    } else if (outer_) {
      co_await asio::async_write(*outer_, buffer, unchecked);
    } else {
      co_await asio::async_write(socket_, buffer, unchecked);
    }
  }

  awaitable<error_code> receive() {
    error_code failure;
    auto noting_failure = asio::redirect_error(use_awaitable, failure);
    const asio::mutable_buffer space =
        received_.prepare(std::min(read_bytes, limits::reply_header_bytes - received_.size()));
    std::size_t length = 0;
    if (inner_) {
      length = co_await inner_->async_read_some(space, noting_failure);
    } else if (outer_) {
      length = co_await outer_->async_read_some(space, noting_failure);
    } else {
      length = co_await socket_.async_read_some(space, noting_failure);
    }
    received_.commit(length);
    reply_begun_ = reply_begun_ || length > 0;
    co_return failure;
  }

  awaitable<std::string> read_exactly(std::size_t length) {
    while (received_.size() < length) {
      const error_code failure = co_await receive();
      if (failure) throw system_error(failure);
    }
    std::string bytes(static_cast<const char*>(received_.data().data()), length);
    received_.consume(length);
    co_return bytes;
  }

  awaitable<void> read_header(Parser& parser) {
    parser.header_limit(limits::reply_header_bytes);
    parser.body_limit(limits::reply_bytes);
    // Beast's own limit misses a header that arrives line by line.
    std::size_t length = 0;
    while (!parser.is_header_done()) {
      length += co_await feed(parser);
      if (length > limits::reply_header_bytes) throw oversized_header();
    }
  }

  awaitable<void> read_body(Parser& parser) {
    while (!parser.is_done()) co_await feed(parser);
  }

  /// Parses what has come, and reads more if that is not enough. Returns the number of bytes parsed.
  awaitable<std::size_t> feed(Parser& parser) {
    error_code failure = beast::http::error::need_more;
    const std::size_t parsed = received_.size() == 0 ? 0 : parser.put(received_.data(), failure);
    received_.consume(parsed);
    if (failure == beast::http::error::need_more) {
      // What waits unparsed is a header, a chunk's header or a trailer.
      if (received_.size() >= limits::reply_header_bytes) throw oversized_header();
      failure = co_await receive();
      if (is_end_of_stream(failure) && parser.got_some()) {
        // Only a clean end can mark the end of a body that has no length.
        if (failure != asio::error::eof) throw system_error(beast::http::error::partial_message);
        failure = {};
        parser.put_eof(failure);
      }
    }
    if (failure == beast::http::error::header_limit) throw oversized_header();
    if (failure == beast::http::error::body_limit) throw oversized("is", limits::reply_bytes);
    if (failure) throw system_error(failure);
    co_return parsed;
  }

  Error oversized_header() const { return oversized("has a header", limits::reply_header_bytes); }

  Error oversized(std::string_view what, std::size_t limit) const {
    const bool large = limit >= limits::mebibyte;
    return Error(
        reason::limit_exceeded,
        "a reply from {} {} larger than the limit of {} {}; check that this is a Kubernetes API server",
        route_.describe(), what, limit / (large ? limits::mebibyte : 1024), large ? "MiB" : "KiB");
  }

  const Destination& destination_;
  const Route& route_;
  tcp::socket socket_;
  std::unique_ptr<Tls> outer_;
  /// The server's TLS, where `outer_` is an https proxy's.
  std::unique_ptr<TlsInTls> inner_;
  asio::steady_timer watchdog_;
  beast::flat_buffer received_;

  std::string stage_ = "a connection";
  /// How long the watchdog waited, if it closed the socket.
  std::optional<Duration> silence_;
  bool reply_begun_ = false;
  bool keep_alive_ = true;
  bool abandoned_ = false;
  std::optional<Event> event_;
  std::exception_ptr error_;
};

EventLoop::EventLoop() : context_(std::make_unique<Context>()) {}

EventLoop::~EventLoop() = default;

void EventLoop::advance(Duration limit) {
  context_->io.restart();
  context_->io.run_one_for(limit);
}

Connection::Connection(EventLoop& loop, const Destination& destination, std::vector<std::string> addresses)
    : link_(std::make_shared<Link>(loop.context_->io, destination)) {
  link_->start(link_->open(std::move(addresses)));
}

Connection::~Connection() { link_->abandon(); }

void Connection::send(std::string message) { link_->start(link_->exchange(std::move(message))); }

std::optional<Event> Connection::take_event() { return link_->take_event(); }

bool Connection::reusable() const { return link_->reusable(); }

std::string Connection::awaited() const { return link_->stage(); }

std::string Connection::presented_chain() const { return peer_chain(*link_->innermost_session()); }

}  // namespace webhook_init::http
