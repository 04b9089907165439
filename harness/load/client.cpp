#include "harness/load/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "harness/load/spinner.hpp"
#include "unpark/time.hpp"

namespace harness::load {
namespace {

using namespace std::chrono_literals;

/// Few enough for the listen queue of any real server. An overflow there costs a second.
constexpr std::size_t connects_at_once = 32;
constexpr auto progress_check = 500us;
/// How long a datagram holds its place in the pipeline, and how often that is checked.
constexpr auto datagram_patience = 100ms;
constexpr auto datagram_check = 10ms;
constexpr std::size_t fewest_connections_to_batch = 32;
constexpr Clock::duration longest_batch_time = 64us;

/// About an eighth of the requests come back in this time.
Clock::duration batch_time(Clock::duration latency) { return std::min(latency / 8, longest_batch_time); }

/// Each thread, and each use in it, draws from a sequence of its own.
std::uint64_t seed_for(const LoadConfig& config, std::size_t thread, std::uint64_t use) {
    return Random(Random(config.seed)() + 2 * thread + use)();
}

std::optional<Schedule> schedule_for(const LoadConfig& config, std::size_t thread) {
    if (!config.params.rate) return std::nullopt;
    const auto threads = static_cast<double>(config.threads);
    return Schedule(*config.params.rate / threads, config.params.arrival, seed_for(config, thread, 1),
                    static_cast<double>(thread) / threads);
}

Protocol protocol_for(const LoadConfig& config) { return protocol_of(config.workload, config.foreign); }

[[noreturn]] void time_out(const LoadConfig& config, std::string_view what, std::string_view detail) {
    throw std::runtime_error(fmt::format("no {} from {} within {} s (--timeout): {}", what, config.target,
                                         std::chrono::duration<double>(config.timeout).count(), detail));
}

/// A server that drops its idle connections would be measured without them.
unpark::Task<> watch_idle(unpark::Stream stream) {
    const auto chunk = co_await stream.receive();
    if (unpark::is_cancelled()) co_return;
    throw std::runtime_error(chunk && !chunk->empty() ? "wrong reply: bytes came on an idle connection"
                                                      : "the server closed an idle connection");
}

}  // namespace

Client::Client(const Job& job, std::size_t thread, std::function<void()> on_loading, std::stop_token stop)
    : config_(job.config),
      job_(job),
      idle_connections_(share_of(config_.params.idle, config_.threads, thread)),
      on_loading_(std::move(on_loading)),
      stop_(std::move(stop)),
      tally_(job.window, protocol_for(config_), config_.params),
      pacer_(job.window, tally_, {protocol_for(config_), config_.params, seed_for(config_, thread, 0)},
             schedule_for(config_, thread), config_.params.pipeline),
      around_{.params = config_.params,
              .protocol = protocol_for(config_),
              .churn = config_.workload == "churn",
              .target = {config_.target, config_.params.transport},
              .site = ForeignSite(config_.params.transport == Transport::tcp ? config_.target : "localhost"),
              .outcomes = pacer_} {
    const auto make =
        config_.params.transport == Transport::udp ? make_datagram_connection : make_stream_connection;
    while (connections_.size() < share_of(config_.params.connections, config_.threads, thread)) {
        pacer_.add(*connections_.emplace_back(make(around_, connections_.size())));
    }
}

unpark::Task<LoadResult> Client::run() {
    auto phases = unpark::with_task_group([this](unpark::TaskGroup& tasks) { return run_phases(tasks); });
    co_await phases;
    for (const auto& connection : connections_) connection->expire(unpark::never, unpark::never);
    co_return tally_.result();
}

unpark::Task<> Client::run_phases(unpark::TaskGroup& tasks) {
    around_.tasks = &tasks;
    co_await around_.target.resolve();
    // A server accepts in order, so the first replies also show that it holds the idle connections.
    co_await open_all(idle_connections_, &Client::open_idle);
    co_await open_all(connections_.size(), &Client::open_active);
    if (config_.params.transport == Transport::udp) tasks.spawn(expire_datagrams());
    pacer_.prime();
    co_await await_progress(pacer_.primed(), connections_.size(), "reply");

    pacer_.start(job_.origin);
    on_loading_();
    co_await keep_pace();
    tasks.cancel();
}

unpark::Task<> Client::open_all(std::size_t count, unpark::Task<> (Client::*open)(std::size_t)) {
    opened_ = 0;
    for (std::size_t first = 0; first < std::min(count, connects_at_once); ++first) {
        around_.tasks->spawn(open_in_turn(first, count, open));
    }
    return await_progress(opened_, count, "connection");
}

unpark::Task<> Client::open_in_turn(std::size_t first, std::size_t count,
                                    unpark::Task<> (Client::*open)(std::size_t)) {
    for (std::size_t number = first; number < count; number += connects_at_once) {
        co_await (this->*open)(number);
        ++opened_;
    }
}

unpark::Task<> Client::open_idle(std::size_t /*number*/) {
    auto stream = co_await around_.target.connect();
    around_.tasks->spawn(watch_idle(std::move(stream)));
}

unpark::Task<> Client::await_progress(const std::size_t& done, std::size_t goal, std::string_view what) {
    std::size_t seen = done;
    Clock::time_point seen_at = Clock::now();
    while (done < goal) {
        co_await unpark::sleep(progress_check);
        heed_stop();
        if (std::exchange(seen, done) != done) seen_at = Clock::now();
        if (Clock::now() - seen_at > config_.timeout) {
            time_out(config_, what, fmt::format("{} of {} connections are waiting", goal - done, goal));
        }
    }
}

unpark::Task<> Client::expire_datagrams() {
    for (;;) {
        co_await unpark::sleep(datagram_check);
        const Clock::time_point now = Clock::now();
        const auto patience = std::min<Clock::duration>(datagram_patience, config_.timeout / 4);
        for (const auto& connection : connections_) connection->expire(now - patience, now - config_.timeout);
    }
}

unpark::Task<> Client::keep_pace() {
    const bool batches = may_batch();
    Spinner spinner(tally_);
    while (spinner.now() < job_.window.load_stopped() || !has_drained(spinner.now())) {
        const std::uint64_t activity = around_.activity;
        pacer_.send_due(spinner.now());
        co_await unpark::yield();
        heed_stop();
        if (around_.activity == activity) {
            spinner.after_idle_turn();
        } else {
            spinner.after_busy_turn(batches ? batch_time(pacer_.last_latency()) : 0us);
        }
    }
}

// Only with many connections in a closed loop on one machine is a request's time spent queueing at the
// server. Holding back a few leaves that queue full, so neither throughput nor mean latency changes.
bool Client::may_batch() const {
    return !config_.params.rate && connections_.size() >= fewest_connections_to_batch &&
           around_.target.is_local();
}

// An open loop that is behind gets one more window's time to catch up. That counts from the server's next
// reply, so the requests that a stall held back are still sent, and show in the tail.
bool Client::has_drained(Clock::time_point now) {
    const Clock::time_point closed = job_.window.closed();
    const Clock::duration waited = now - job_.window.load_stopped();
    if (pacer_.has_backlog()) {
        if (pacer_.last_answer() >= closed) {
            catch_up_until_ = std::min(catch_up_until_, now + (closed - job_.window.opened()));
        }
        if (now < catch_up_until_ && waited < config_.timeout / 2) return false;
        pacer_.drop_backlog();
    }
    while (drained_ < connections_.size() && connections_[drained_]->in_flight() == 0) ++drained_;
    if (drained_ == connections_.size()) return true;
    if (waited > config_.timeout) time_out(config_, "reply", "requests of the window are unanswered");
    return false;
}

void Client::heed_stop() const {
    if (stop_.stop_requested()) throw std::runtime_error("the load was stopped");
}

}  // namespace harness::load
