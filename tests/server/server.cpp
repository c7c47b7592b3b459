// The example chart's webhook server: `example-webhook CERT_DIR [--reload]`, on port 9443.
// With `--peer=ADDRESS` it demands a client's certificate, and keeps calling that address with its own.
// It closes each connection, so that every call verifies the certificate again.

#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <thread>

#include "reviews.hpp"

namespace example_webhook {
namespace {

constexpr int port = 9443;
constexpr std::size_t request_limit = std::size_t{4} << 20;
/// The Service sends calls to a pod for a moment after it is told to stop.
constexpr std::chrono::seconds drain_time{8};

std::atomic<bool> is_draining;

using Context = std::shared_ptr<SSL_CTX>;

/// Null unless the directory holds a certificate and its key.
Context load_certificate(const std::string& directory) {
  Context context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  const bool usable =
      SSL_CTX_use_certificate_chain_file(context.get(), (directory + "/tls.crt").c_str()) == 1 &&
      SSL_CTX_use_PrivateKey_file(context.get(), (directory + "/tls.key").c_str(), SSL_FILETYPE_PEM) == 1 &&
      SSL_CTX_check_private_key(context.get()) == 1;
  return usable ? context : nullptr;
}

void read_more(SSL* tls, std::string& received) {
  std::array<char, 4096> buffer{};
  const int count = SSL_read(tls, buffer.data(), buffer.size());
  if (count <= 0 || received.size() > request_limit) throw std::runtime_error("incomplete request");
  received.append(buffer.data(), static_cast<std::size_t>(count));
}

/// Understands as much HTTP as the API server and the kubelet send.
std::string answer_request(SSL* tls) {
  std::string received;
  while (received.find("\r\n\r\n") == std::string::npos) read_more(tls, received);
  if (received.starts_with("GET ")) return "{}";

  const std::string head = received.substr(0, received.find("\r\n\r\n") + 4);
  const std::string length_header = "\r\nContent-Length:";
  const std::size_t length = std::stoul(head.substr(head.find(length_header)).substr(length_header.size()));
  while (received.size() - head.size() < length) read_more(tls, received);

  const std::size_t path = head.find(' ') + 1;
  return answer_review(head.substr(path, head.find_first_of("? ", path) - path),
                       received.substr(head.size()));
}

void serve(const Context& context, int connection) {
  const std::unique_ptr<SSL, decltype(&SSL_free)> tls(SSL_new(context.get()), SSL_free);
  SSL_set_fd(tls.get(), connection);
  try {
    if (SSL_accept(tls.get()) != 1) throw std::runtime_error("failed handshake");
    const std::string body = answer_request(tls.get());
    const std::string reply =
        "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: " +
        std::to_string(body.size()) + "\r\n\r\n" + body;
    SSL_write(tls.get(), reply.data(), static_cast<int>(reply.size()));
    SSL_shutdown(tls.get());
  } catch (const std::exception& error) {
    std::cerr << std::string(error.what()) + "\n";
  }
  close(connection);
}

/// Accepted connections inherit the options.
int listen_on_port() {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const timeval patience{.tv_sec = 30, .tv_usec = 0};
  setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  if (bind(listener, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0) {
    throw std::runtime_error("cannot listen on port " + std::to_string(port));
  }
  return listener;
}

void drain_on_sigterm() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread([signals] {
    int received = 0;
    sigwait(&signals, &received);
    is_draining = true;
    std::this_thread::sleep_for(drain_time);
    std::_Exit(0);
  }).detach();
}

/// Prints how each handshake went. In TLS 1.3 only the answer shows that the server took our certificate.
void call_until_drained(const Context& context, const std::string& peer) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  inet_pton(AF_INET, peer.c_str(), &address.sin_addr);
  for (; !is_draining; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    const timeval patience{.tv_sec = 5, .tv_usec = 0};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(connection, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) {
      const std::unique_ptr<SSL, decltype(&SSL_free)> tls(SSL_new(context.get()), SSL_free);
      SSL_set_fd(tls.get(), connection);
      constexpr std::string_view request = "GET / HTTP/1.1\r\n\r\n";
      char first = 0;
      const bool answered = SSL_connect(tls.get()) == 1 &&
                            SSL_write(tls.get(), request.data(), request.size()) > 0 &&
                            SSL_read(tls.get(), &first, 1) == 1;
      std::cerr << (answered ? "peer accepted\n" : "peer refused\n");
    }
    close(connection);
  }
}

[[noreturn]] void run(const std::string& directory, bool reload, const std::string& peer) {
  std::signal(SIGPIPE, SIG_IGN);
  drain_on_sigterm();
  Context context = load_certificate(directory);
  if (!context) throw std::runtime_error("no usable tls.crt and tls.key in " + directory);
  if (!peer.empty()) {
    if (SSL_CTX_load_verify_file(context.get(), (directory + "/ca.crt").c_str()) != 1)
      throw std::runtime_error("no usable ca.crt in " + directory);
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    std::thread(call_until_drained, context, peer).detach();
  }
  const int listener = listen_on_port();
  while (true) {
    const int connection = accept(listener, nullptr, nullptr);
    if (connection < 0) continue;
    // Keeps the last good pair: a Secret that is being made again is empty for a moment.
    if (const Context fresh = reload ? load_certificate(directory) : nullptr) context = fresh;
    std::thread(serve, context, connection).detach();
  }
}

}  // namespace
}  // namespace example_webhook

int main(int argc, char** argv) {
  try {
    const std::string option = argc == 3 ? argv[2] : "";
    const std::string peer = option.starts_with("--peer=") ? option.substr(option.find('=') + 1) : "";
    if (argc != 2 && option != "--reload" && peer.empty())
      throw std::runtime_error("usage: example-webhook CERT_DIR [--reload | --peer=ADDRESS]");
    example_webhook::run(argv[1], option == "--reload", peer);
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
