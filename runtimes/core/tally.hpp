#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace unpark::detail {

/// A count that one thread adds to, without a locked instruction, and that any thread reads.
class Count {
public:
    void add(std::uint64_t amount = 1) { value_.store(get() + amount, std::memory_order_relaxed); }
    [[nodiscard]] std::uint64_t get() const { return value_.load(std::memory_order_relaxed); }

private:
    std::atomic<std::uint64_t> value_ = 0;
};

enum class WakeCause : std::uint8_t { io, timer, pool, thread, nothing };

/// One worker's side of Counters.
struct Tally {
    Count& wakes_by(WakeCause cause) { return wakes[static_cast<std::size_t>(cause)]; }

    Count loop_turns;
    Count parks;
    std::array<Count, 5> wakes;
    Count steals;
    Count system_calls;
    Count spin_ns;
};

}  // namespace unpark::detail
