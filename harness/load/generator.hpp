#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/measure/histogram.hpp"
#include "harness/plan/params.hpp"

namespace harness {

struct LoadConfig {
    std::string workload;
    Params params;
    std::string target;    ///< `HOST:PORT`, or a Unix socket's path (`@name` is abstract).
    bool foreign = false;  ///< The server is not ours: HTTP is checked by status and a constant body.
    std::size_t threads = 1;
    std::uint64_t seed = 0;
    std::chrono::nanoseconds warm_up{};
    std::chrono::nanoseconds window{};
    std::chrono::nanoseconds timeout{};  ///< For connecting, and for the replies still owed at the end.
};

/// Raw counts of one window. Results of several generators add up.
struct LoadResult {
    std::string driver;  ///< The back end that the generator ran on.
    std::chrono::nanoseconds window{};
    std::uint64_t completed = 0;           ///< Checked replies that arrived in the window.
    std::uint64_t bytes = 0;               ///< Payload that they carried.
    std::optional<std::uint64_t> offered;  ///< Requests that an open loop planned for the window.
    std::uint64_t unanswered = 0;          ///< Planned or sent in the window, and never answered.
    std::uint64_t lost = 0;                ///< Datagrams given up on.
    double useful_share = 0;               ///< Of the window, for the busiest thread; spinning is not useful.
    Histogram latency;  ///< Of the requests that began in the window; open loop: from the plan.
    std::vector<Histogram> latency_by_size;  ///< In the order of the mix; empty without one.
    Histogram send_lag;  ///< Open loop: how long after it was due, and had room, a request was sent.
};

/// Called on the calling thread of generate_load(), while the load runs.
struct LoadEvents {
    std::function<void()> warm;  ///< Every connection is up and warm. The window opens when this returns.
    std::function<void()> window_opened;
    std::function<void()> window_closed;  ///< The load stops when this returns.
};

/// Connects, warms up and measures one window. Throws, naming the cause, on a wrong reply or a dead server.
LoadResult generate_load(const LoadConfig& config, const LoadEvents& events);

}  // namespace harness
