#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "unpark/detail/task_state.hpp"

namespace unpark::detail {

/// A bounded first-in, first-out ring of pointers. Its owner pushes and pops; any other owner steals.
///
/// - `head_` and `tail_` only grow, and wrap around. Only the owner writes `tail_` and the slots.
/// - Whoever moves `head_` past an item has it. A thief copies first and claims afterwards, so what it copied
///   from slots that were reused meanwhile is thrown away with the failed claim.
template <class Item, class Atomics = RealAtomics>
class StealQueue {
public:
    /// `capacity` is a power of two. Tests start near the wrap.
    explicit StealQueue(std::uint32_t capacity, std::uint32_t first_index = 0)
        : mask_(capacity - 1),
          slots_(std::make_unique<Atomic<Item*>[]>(capacity)),
          head_(first_index),
          tail_(first_index) {}

    /// False if it is full.
    bool push(Item* item) {
        const std::uint32_t tail = tail_.load(std::memory_order_relaxed);
        // Acquire: a thief has read the slot before it is reused. Pairs with the claim in steal_into().
        if (tail - head_.load(std::memory_order_acquire) > mask_) return false;
        slots_[tail & mask_].store(item, std::memory_order_relaxed);
        tail_.store(tail + 1, std::memory_order_release);  // Pairs with steal_into().
        return true;
    }

    Item* pop() {
        const std::uint32_t tail = tail_.load(std::memory_order_relaxed);
        std::uint32_t head = head_.load(std::memory_order_relaxed);
        while (head != tail) {
            if (head_.compare_exchange_weak(head, head + 1, std::memory_order_acq_rel,
                                            std::memory_order_relaxed)) {
                return slots_[head & mask_].load(std::memory_order_relaxed);
            }
        }
        return nullptr;
    }

    /// Moves the older half, rounded up, to `own`, which is empty and as large. Returns the count.
    std::uint32_t steal_into(StealQueue& own) {
        const std::uint32_t own_tail = own.tail_.load(std::memory_order_relaxed);
        own.head_.load(std::memory_order_acquire);  // As in push().
        for (;;) {
            std::uint32_t head = head_.load(std::memory_order_acquire);  // So that the tail is no older.
            const std::uint32_t size = tail_.load(std::memory_order_acquire) - head;
            if (size == 0) return 0;
            if (size > mask_ + 1) continue;  // The two were read far apart.
            const std::uint32_t count = size - size / 2;
            for (std::uint32_t i = 0; i < count; ++i) {
                Item* item = slots_[(head + i) & mask_].load(std::memory_order_relaxed);
                own.slots_[(own_tail + i) & mask_].store(item, std::memory_order_relaxed);
            }
            if (head_.compare_exchange_strong(head, head + count, std::memory_order_acq_rel,
                                              std::memory_order_relaxed)) {
                own.tail_.store(own_tail + count, std::memory_order_release);
                return count;
            }
        }
    }

    /// How many items have ever come, and gone. From any thread, as hints.
    [[nodiscard]] std::uint32_t pushed() const { return tail_.load(std::memory_order_relaxed); }
    [[nodiscard]] std::uint32_t taken() const { return head_.load(std::memory_order_relaxed); }
    [[nodiscard]] std::uint32_t size() const { return pushed() - taken(); }
    /// Whether it still holds one of the first `count` items that came.
    [[nodiscard]] bool holds_any_of(std::uint32_t count) const { return count - taken() - 1 <= mask_; }
    [[nodiscard]] bool is_empty() const { return size() == 0; }

private:
    template <class T>
    using Atomic = typename Atomics::template Atomic<T>;

    std::uint32_t mask_;
    std::unique_ptr<Atomic<Item*>[]> slots_;
    Atomic<std::uint32_t> head_;
    Atomic<std::uint32_t> tail_;
};

}  // namespace unpark::detail
