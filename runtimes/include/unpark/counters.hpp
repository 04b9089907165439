#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace unpark {

/// Totals since the runtime was built. They are always on.
struct Counters {
    std::uint64_t loop_turns = 0;
    /// Waits that were allowed to sleep. One may find work at once, so the kernel counts fewer wakeups.
    std::uint64_t parks = 0;
    /// What ended each park.
    std::uint64_t wakes_by_io = 0;
    std::uint64_t wakes_by_timer = 0;
    std::uint64_t wakes_by_pool = 0;
    std::uint64_t wakes_by_thread = 0;
    std::uint64_t wakes_by_nothing = 0;
    std::uint64_t steals = 0;  ///< Tasks taken from another worker.
    /// Made by the library on its workers. Empty on a Driver whose calls it cannot see.
    std::optional<std::uint64_t> system_calls;
    /// Spent by the `latency` policy in polls that found nothing. CPU time less this is useful time.
    std::chrono::nanoseconds spin_time{};
};

}  // namespace unpark
