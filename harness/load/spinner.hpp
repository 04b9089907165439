#pragma once

#include <cstddef>

#include "harness/load/request.hpp"
#include "harness/load/tally.hpp"

namespace harness::load {

/// What a loading thread does between turns of its loop. It never parks: a timer would send late, and the
/// time to wake up would be added to every latency. So it is here that idle time is told from useful time.
class Spinner {
public:
    explicit Spinner(Tally& tally) : tally_(tally) {}

    /// When the last turn ended.
    [[nodiscard]] Clock::time_point now() const { return now_; }

    /// Ends a turn in which no operation began or ended.
    void after_idle_turn();

    /// Ends any other. Polling for one reply at a time can fill a CPU that has time to spare, which would
    /// read as client-bound. So after many such turns in a row, each is stretched to `batch_time`, and
    /// replies gather.
    void after_busy_turn(Clock::duration batch_time);

private:
    Tally& tally_;
    Clock::time_point now_ = Clock::now();
    Clock::time_point busy_at_ = now_;
    std::size_t busy_turns_ = 0;
};

}  // namespace harness::load
