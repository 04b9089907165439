#pragma once

#include <chrono>
#include <cstdint>

#include "harness/load/request.hpp"
#include "harness/measure/random.hpp"
#include "harness/plan/params.hpp"

namespace harness::load {

/// The planned sends of an open loop. A backlog is only next() lying in the past, so it takes no memory.
class Schedule {
public:
    /// `phase`, from 0 to 1, delays even arrivals by that part of a gap, so that several schedules
    /// interleave.
    Schedule(double per_second, Arrival arrival, std::uint64_t seed, double phase = 0);

    /// Plans from `origin` on. Nothing is planned before the first call.
    void start(Clock::time_point origin);

    [[nodiscard]] Clock::time_point next() const { return next_; }
    void advance();

    /// Drops every send planned before `time`, in constant time, and returns how many that is.
    std::uint64_t skip_to(Clock::time_point time);

private:
    /// A double keeps the fractions of a nanosecond that would otherwise add up to a wrong rate.
    using Offset = std::chrono::duration<double, std::nano>;

    Offset draw_gap();
    void move_to(Offset offset);

    Offset mean_gap_;
    Arrival arrival_;
    Random random_;
    double phase_;
    Clock::time_point origin_;
    Offset offset_{};
    Clock::time_point next_ = Clock::time_point::max();
};

}  // namespace harness::load
