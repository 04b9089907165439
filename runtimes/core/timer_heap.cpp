#include "runtimes/core/timer_heap.hpp"

#include <algorithm>

namespace unpark::detail {

Instant TimerHeap::next_deadline() {
    while (!slots_.empty()) {
        const Slot& top = slots_.front();
        if (top.sequence == top.timer->sequence_) return top.deadline;
        file(*top.timer);
    }
    return never;
}

void TimerHeap::expire(Instant now) {
    const std::uint64_t first_new = next_sequence_;
    while (next_deadline() <= now && !slots_.empty() && slots_.front().sequence < first_new) {
        TimerEntry& timer = *slots_.front().timer;
        remove(timer);
        timer.expire();
    }
}

void TimerHeap::file(TimerEntry& timer) {
    const std::size_t index = timer.is_armed() ? timer.index_ : slots_.size();
    if (!timer.is_armed()) slots_.emplace_back();
    timer.filed_under_ = timer.deadline_;
    settle(index, {timer.deadline_, timer.sequence_, &timer});
}

void TimerHeap::remove(TimerEntry& timer) {
    const Slot last = slots_.back();
    slots_.pop_back();
    if (last.timer != &timer) settle(timer.index_, last);
    timer.index_ = TimerEntry::unarmed;
}

/// Fills the hole at `index` with `slot`, wherever above or below that it belongs.
void TimerHeap::settle(std::size_t index, const Slot& slot) {
    while (index > 0 && slot < slots_[(index - 1) / ways]) {
        put(index, slots_[(index - 1) / ways]);
        index = (index - 1) / ways;
    }
    for (std::size_t first = index * ways + 1; first < slots_.size(); first = index * ways + 1) {
        const Slot* least =
            std::min_element(&slots_[first], slots_.data() + std::min(first + ways, slots_.size()));
        if (!(*least < slot)) break;
        put(index, *least);
        index = static_cast<std::size_t>(least - slots_.data());
    }
    put(index, slot);
}

void TimerHeap::put(std::size_t index, const Slot& slot) {
    slots_[index] = slot;
    slot.timer->index_ = static_cast<std::uint32_t>(index);
}

}  // namespace unpark::detail
