#include "kube/client.hpp"

#include "base/limits.hpp"
#include "base/log.hpp"

namespace webhook_init::kube {
namespace {

// Metadata can hold a copy of its whole object, as `kubectl apply` leaves one.
constexpr std::size_t page_size = 25;
constexpr std::size_t most_warnings = 32;

}  // namespace

Client::Client(http::Transport& transport, Server server, Deadline& deadline, bool dry_run)
    : transport_(transport), server_(std::move(server)), deadline_(deadline), dry_run_(dry_run) {}

void Client::send(std::span<const Request> requests, const OnResponse& on_response) {
  std::vector<http::Request> http_requests;
  http_requests.reserve(requests.size());
  for (const Request& request : requests) http_requests.push_back(request.http_request);
  const http::Headers shared{{"User-Agent", "webhook-init/" WEBHOOK_INIT_VERSION}};
  transport_.exchange(
      http_requests, shared, deadline_.remaining(), [&](std::size_t index, const http::Outcome& outcome) {
        if (const auto* http_response = std::get_if<http::Response>(&outcome)) {
          log::debug("{} {}: {}", http_requests[index].method, http_requests[index].target,
                     http_response->status);
          if (http_response->date) server_time_.emplace(*http_response->date, deadline_.clock().elapsed());
          for (const std::string& warning : http_response->warnings) {
            if (warning == requests[index].expected_warning) continue;
            if (warned_.size() < most_warnings && warned_.insert(warning).second)
              log::warning(reason::api_server_warning, "the API server warns of {}: {}",
                           describe(requests[index].object), warning.substr(0, limits::quoted_bytes));
          }
        }
        on_response(index, interpret(requests[index], outcome, server_));
      });
}

void Client::read(std::vector<Request> requests, const OnResponse& on_response) {
  std::vector<std::size_t> positions(requests.size());
  for (std::size_t index = 0; index < requests.size(); ++index) positions[index] = index;
  for (Wait wait(deadline_); !requests.empty();) {
    std::vector<Request> requests_left;
    std::vector<std::size_t> positions_left;
    std::optional<WriteError> write_error;
    send(requests, [&](std::size_t index, Response response) {
      if (response.result != Result::unavailable) return on_response(positions[index], std::move(response));
      keep_worst(write_error, as_write_error(response));
      requests_left.push_back(requests[index]);
      positions_left.push_back(positions[index]);
    });
    if (write_error) wait.pause(write_error->message, write_error->retry_after);
    requests = std::move(requests_left);
    positions = std::move(positions_left);
  }
}

Response Client::read(const Request& request) {
  // Assigning to a Response would copy the body out of its own memory resource.
  std::vector<Response> answers;
  read({request}, [&](std::size_t /*index*/, Response response) { answers.push_back(std::move(response)); });
  return std::move(answers.front());
}

std::optional<json::value> Client::find(const ObjectRef& object) {
  Response response = read(get(object));
  if (response.result == Result::absent) return std::nullopt;
  if (response.result != Result::ok) throw as_error(response);
  return std::move(response.body);
}

void Client::list(const ObjectRef& collection, StringMap query,
                  const std::function<void(const json::value&)>& on_item, Detail detail) {
  query.emplace("limit", std::to_string(page_size));
  retry_on_conflict([&]() -> std::optional<WriteError> {
    query.erase("continue");
    for (std::size_t count = 0; count <= limits::listed_objects;) {
      const Response page = read(kube::list(collection, query, detail));
      if (page.result == Result::forbidden) throw Forbidden("{}", page.message);
      if (page.result != Result::ok) return as_write_error(page);
      const json::array& items = array_at(page.body, "/items");
      for (const json::value& item : items) on_item(item);
      query["continue"] = string_at(page.body, "/metadata/continue");
      if (query["continue"].empty()) return std::nullopt;
      count += std::max<std::size_t>(items.size(), 1);
    }
    throw Error(reason::limit_exceeded, "the list of {} is longer than the limit of {}; narrow the selector",
                describe(collection), limits::listed_objects);
  });
}

std::optional<WriteError> Client::write(const std::vector<Request>& requests, const OnWritten& on_written) {
  std::optional<WriteError> write_error;
  if (dry_run_) {
    for (std::size_t index = 0; index < requests.size(); ++index) on_written(index, json::object());
  } else if (!requests.empty()) {
    send(requests, [&](std::size_t index, const Response& response) {
      if (response.result == Result::ok) return on_written(index, response.body);
      keep_worst(write_error, as_write_error(response));
    });
  }
  return write_error;
}

std::optional<WriteError> Client::write(const Request& request) {
  return write({request}, [](std::size_t /*index*/, const json::value& /*metadata*/) {});
}

void Client::retry_on_conflict(const std::function<std::optional<WriteError>()>& attempt) {
  Wait wait(deadline_);
  while (const auto write_error = attempt()) {
    if (write_error->kind != WriteError::Kind::transient) throw write_error->error();
    wait.pause(write_error->message, write_error->retry_after);
  }
}

Time Client::now() const {
  const Clock& clock = deadline_.clock();
  if (!server_time_) return clock.now();
  return server_time_->first +
         std::chrono::floor<std::chrono::seconds>(clock.elapsed() - server_time_->second);
}

}  // namespace webhook_init::kube
