#pragma once

#include <cstdint>
#include <vector>

#include "unpark/detail/timer_entry.hpp"

namespace unpark::detail {

/// A worker's timers, in a four-way heap. A timer that moves later stays where it is, and is filed again only
/// if it reaches the top, so the common reset of an idle timeout touches nothing but the timer.
class TimerHeap {
public:
    [[nodiscard]] bool empty() const { return slots_.empty(); }

    /// Arms a timer, or moves one that is armed.
    void arm(TimerEntry& timer, Instant deadline) {
        timer.deadline_ = deadline;
        timer.sequence_ = next_sequence_++;
        if (!timer.is_armed() || deadline < timer.filed_under_) file(timer);
    }

    void disarm(TimerEntry& timer) {
        if (timer.is_armed()) remove(timer);
    }

    /// `never` if there is none.
    Instant next_deadline();

    /// Expires the timers that are due, in order. Those armed meanwhile wait for the next call.
    void expire(Instant now);

private:
    struct Slot {
        Instant deadline;
        std::uint64_t sequence;
        TimerEntry* timer;

        bool operator<(const Slot& other) const {
            return deadline != other.deadline ? deadline < other.deadline : sequence < other.sequence;
        }
    };
    static constexpr std::size_t ways = 4;

    void file(TimerEntry& timer);
    void remove(TimerEntry& timer);
    void settle(std::size_t index, const Slot& slot);
    void put(std::size_t index, const Slot& slot);

    std::vector<Slot> slots_;
    std::uint64_t next_sequence_ = 0;
};

}  // namespace unpark::detail
