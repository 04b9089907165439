#pragma once

#include <atomic>
#include <cstdint>

#include "unpark/detail/block_pool.hpp"
#include "unpark/future.hpp"

namespace unpark::detail {

/// The base of what a Waker of ours points to. `Target` has a wake(), and lives as long as any copy.
template <class Target>
class CountedWaker : public Pooled {
public:
    /// The first Waker, which takes over `target`.
    static Waker adopt(Target* target) { return {target, table}; }

private:
    static void* clone(void* data) {
        static_cast<Target*>(data)->references_.fetch_add(1, std::memory_order_relaxed);
        return data;
    }
    static void wake_by_ref(void* data) { static_cast<Target*>(data)->wake(); }
    static void wake_and_drop(void* data) {
        wake_by_ref(data);
        drop(data);
    }
    static void drop(void* data) {
        auto* target = static_cast<Target*>(data);
        // Pairs with itself: every use comes before the delete. The last owner needs no locked instruction.
        auto& references = target->references_;
        if (references.load(std::memory_order_acquire) == 1 ||
            references.fetch_sub(1, std::memory_order_acq_rel) == 1) {
            delete target;
        }
    }
    static constexpr WakerTable table{clone, wake_and_drop, wake_by_ref, drop};

    std::atomic<std::uint32_t> references_ = 1;
};

}  // namespace unpark::detail
