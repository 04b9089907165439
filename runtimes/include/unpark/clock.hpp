#pragma once

#include <chrono>

namespace unpark {

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Duration = Clock::duration;

inline constexpr Instant never = Instant::max();

/// The time by the current runtime's clock, which may be manual. Outside a runtime, Clock::now().
Instant now();

/// `start + delay`, rounded up. A negative delay counts as none, and one of centuries gives `never`.
template <class Rep, class Period>
Instant later(Instant start, std::chrono::duration<Rep, Period> delay) {
    using Seconds = std::chrono::duration<double>;
    if (!(delay > delay.zero())) return start;
    if (Seconds(delay) + Seconds(start.time_since_epoch()) >= Seconds(Duration::max() / 2)) return never;
    return start + std::chrono::ceil<Duration>(delay);
}

}  // namespace unpark
