#pragma once

#include <cstdint>
#include <limits>

#include "unpark/clock.hpp"

namespace unpark::detail {

/// A place in a worker's timer heap. Only that worker's thread touches it while it is armed.
class TimerEntry {
public:
    TimerEntry() = default;
    TimerEntry(const TimerEntry&) = delete;
    TimerEntry& operator=(const TimerEntry&) = delete;

    [[nodiscard]] bool is_armed() const { return index_ != unarmed; }
    /// Runs in the timers phase, with the entry disarmed.
    virtual void expire() = 0;

protected:
    ~TimerEntry() = default;

private:
    friend class TimerHeap;
    static constexpr std::uint32_t unarmed = std::numeric_limits<std::uint32_t>::max();

    Instant deadline_;
    Instant filed_under_;         ///< Its key in the heap, which is never later than the deadline.
    std::uint64_t sequence_ = 0;  ///< Breaks ties in the order of arming.
    std::uint32_t index_ = unarmed;
};

}  // namespace unpark::detail
