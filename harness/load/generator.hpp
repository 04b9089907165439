#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "harness/measure/round.hpp"
#include "harness/plan/params.hpp"

namespace harness {

/// What to send, where, and for how long.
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

/// The generator's side of a round.
struct LoadResult : Round {
    std::string driver;  ///< The back end that the generator ran on.
};

/// Those that are set are called on the calling thread of generate_load(), while the load runs.
struct LoadEvents {
    std::function<void()> warm;  ///< Every connection is up and warm. The window opens when this returns.
    std::function<void()> window_opened;
    std::function<void()> window_closed;  ///< The load stops when this returns.
};

/// Part `index` of `total` connections dealt out among `parts` generators or threads.
constexpr std::size_t share_of(std::size_t total, std::size_t parts, std::size_t index) {
    return total / parts + (index < total % parts ? 1 : 0);
}

/// Connects, warms up and measures one window. Throws, naming the cause, on a wrong reply or a dead server.
LoadResult generate_load(const LoadConfig& config, const LoadEvents& events);

}  // namespace harness
