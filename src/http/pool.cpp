#include "http/pool.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "base/log.hpp"
#include "http/messages.hpp"

namespace webhook_init::http {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::size_t most_connections = 8;
/// On a near server a handshake costs more than this many small requests in a row.
constexpr std::size_t requests_per_connection = 3;
constexpr Duration report_interval = std::chrono::seconds(4);

Destination destination_of(const Endpoint& endpoint, Timeouts timeouts) {
  Destination destination{route_to(endpoint), nullptr, timeouts};
  if (destination.route.uses_tls()) destination.tls = std::make_unique<TlsContext>(endpoint);
  return destination;
}

Failure out_of_time(const std::string& awaited) { return {"time ran out while waiting for " + awaited}; }

}  // namespace

/// A time limit, and the log lines that show that we are still waiting.
class Pool::Countdown {
 public:
  explicit Countdown(Duration length) : end_(Steady::now() + length) { note_progress(); }

  bool over() const { return Steady::now() >= end_; }
  void note_progress() { next_report_ = Steady::now() + report_interval; }

  /// How long to block before asking again.
  template <typename Describe>
  Duration next_wait(Describe awaited) {
    if (Steady::now() >= next_report_) {
      log::info("waiting for {}", awaited());
      note_progress();
    }
    return std::chrono::ceil<Duration>(std::min(end_, next_report_) - Steady::now());
  }

 private:
  Steady::time_point end_;
  Steady::time_point next_report_;
};

/// One call of `exchange`.
class Pool::Batch {
 public:
  Batch(Pool& pool, std::span<const Request> requests, const Headers& shared, Duration time_limit,
        const OnOutcome& report)
      : pool_(pool),
        connections_(pool.connections_),
        requests_(requests),
        shared_(shared),
        report_(report),
        countdown_(time_limit),
        unsent_(requests.size()),
        unreported_(requests.size()) {
    std::iota(unsent_.begin(), unsent_.end(), 0);
  }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  ~Batch() {
    connections_.remove_if([](const PooledConnection& pooled) { return pooled.busy(); });
    for (PooledConnection& pooled : connections_) pooled.rested = true;
  }

  void run() {
    while (unreported_ > 0) {
      if (countdown_.over()) return fail_the_rest(out_of_time(awaited()));
      send_on_idle_connections();
      open_connections();
      if (connections_.empty() && connect_failure_) return fail_the_rest(*connect_failure_);
      pool_.loop_.advance(countdown_.next_wait([this] { return awaited(); }));
      collect_events();
    }
  }

 private:
  void send_on_idle_connections() {
    if (unsent_.empty()) return;
    connections_.remove_if([](const PooledConnection& pooled) {
      return !pooled.busy() && pooled.rested && !pooled.connection.reusable();
    });
    for (PooledConnection& pooled : connections_) {
      if (pooled.busy() || unsent_.empty()) continue;
      pooled.connection.send(request_message(pool_.destination_.route, requests_[unsent_.front()], shared_));
      pooled.request = unsent_.front();
      unsent_.pop_front();
    }
  }

  void open_connections() {
    while (!connect_failure_ && !unsent_.empty() && connections_.size() < most_connections &&
           unreported_ > requests_per_connection * connections_.size()) {
      connect_failure_ = pool_.find_addresses(countdown_);
      if (!connect_failure_) connections_.emplace_back(pool_);
    }
  }

  void collect_events() {
    bool silence = false;
    for (auto pooled = connections_.begin(); pooled != connections_.end();) {
      std::optional<Event> event = pooled->connection.take_event();
      if (const Lost* lost = event ? std::get_if<Lost>(&*event) : nullptr) {
        handle_loss(*pooled, *lost);
        silence = silence || (pooled->request && lost->how == Lost::How::by_silence);
        pooled = connections_.erase(pooled);
        continue;
      }
      if (event) handle_success(*pooled, std::move(*event));
      ++pooled;
    }
    // After a failover the idle ones are dead too, and each would take as long to show it.
    if (silence) connections_.remove_if([](const PooledConnection& pooled) { return !pooled.busy(); });
  }

  void handle_success(PooledConnection& pooled, Event event) {
    pooled.opening = false;
    if (const std::optional<std::size_t> index = std::exchange(pooled.request, std::nullopt)) {
      pooled.rested = true;
      report(*index, std::get<Response>(std::move(event)));
    }
  }

  void handle_loss(const PooledConnection& pooled, const Lost& lost) {
    if (pooled.opening) pool_.addresses_.clear();
    if (pooled.opening || lost.how == Lost::How::by_silence) connect_failure_ = Failure{lost.cause};
    if (!pooled.request) return;
    const bool closed_while_idle = pooled.rested && lost.how == Lost::How::before_reply;
    if (closed_while_idle && requests_[*pooled.request].method == "GET") {
      unsent_.push_front(*pooled.request);
    } else {
      report(*pooled.request, Failure{lost.cause});
    }
  }

  void fail_the_rest(const Failure& failure) {
    for (const PooledConnection& pooled : connections_) {
      if (pooled.request) report(*pooled.request, failure);
    }
    for (const std::size_t index : unsent_) report(index, failure);
  }

  void report(std::size_t index, Outcome outcome) {
    --unreported_;
    report_(index, std::move(outcome));
    countdown_.note_progress();
  }

  std::string awaited() const {
    const auto busy = std::ranges::find_if(connections_, &PooledConnection::busy);
    return busy == connections_.end() ? pool_.destination_.route.describe() : busy->connection.awaited();
  }

  Pool& pool_;
  std::list<PooledConnection>& connections_;
  std::span<const Request> requests_;
  const Headers& shared_;
  const OnOutcome& report_;
  Countdown countdown_;
  std::deque<std::size_t> unsent_;
  std::size_t unreported_;
  /// Why we open no more connections: each would meet the same fate, and backing off is the caller's job.
  std::optional<Failure> connect_failure_;
};

Pool::Pool(const Endpoint& endpoint, Timeouts timeouts) : destination_(destination_of(endpoint, timeouts)) {}

void Pool::exchange(std::span<const Request> requests, const Headers& shared, Duration time_limit,
                    const OnOutcome& report) {
  Batch(*this, requests, shared, time_limit, report).run();
}

std::variant<std::string, Failure> Pool::presented_chain(Duration time_limit) {
  Countdown countdown(time_limit);
  if (std::optional<Failure> failure = find_addresses(countdown)) return *failure;
  Connection connection(loop_, destination_, addresses_);
  while (!countdown.over()) {
    loop_.advance(countdown.next_wait([&] { return connection.awaited(); }));
    const std::optional<Event> event = connection.take_event();
    if (!event) continue;
    if (const Lost* lost = std::get_if<Lost>(&*event)) return Failure{lost->cause};
    return connection.presented_chain();
  }
  return out_of_time(connection.awaited());
}

std::optional<Failure> Pool::find_addresses(Countdown& countdown) {
  if (!addresses_.empty()) return std::nullopt;
  const std::string& host = destination_.route.first_hop().host;
  const auto awaited = [&] { return "DNS to resolve " + host; };
  if (!lookup_.valid()) lookup_ = resolve(host);
  while (lookup_.wait_for(countdown.next_wait(awaited)) != std::future_status::ready) {
    if (countdown.over()) return out_of_time(awaited());
  }
  Resolution resolution = lookup_.get();
  addresses_ = std::move(resolution.addresses);
  if (addresses_.empty()) return Failure{fmt::format("cannot resolve {}: {}", host, resolution.problem)};
  return std::nullopt;
}

}  // namespace webhook_init::http
