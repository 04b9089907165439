#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "unpark/clock.hpp"

namespace unpark::detail {

class Worker;

/// What a runtime's thieves share.
struct alignas(64) Idlers {
    std::atomic<std::uint32_t> count = 0;
    std::atomic<Worker*> watcher = nullptr;
};

/// A worker's part in work stealing.
///
/// Moving a task to another core costs more than most tasks take, so nothing is stolen at first sight. One
/// idle worker, the watcher, notes what is on offer, naps, and steals only from a queue whose owner has not
/// got through that meanwhile. The owner is then overloaded or blocked. A thief that succeeds goes on
/// stealing without naps, until it finds nothing.
///
/// - While a task is on offer and a worker is idle, there is a watcher. Whoever offers to an empty queue or
///   gives up the watch checks this, and so does a worker that becomes idle, each after a sequentially
///   consistent fence, so at least one of them sees the other.
/// - A watcher that sees nothing offered for a whole nap gives up, so an idle runtime sleeps.
class Thief {
public:
    Thief(Worker& worker, Idlers& idlers) : worker_(worker), idlers_(idlers) {}

    /// For a worker with nothing to run. Steals if it should. Returns the real time at which to call again:
    /// `Instant::min()` if it has stolen, and `never` if it will be unparked when there is reason.
    Instant look();

    /// Before the worker runs a task.
    void become_busy() {
        if (idle_.load(std::memory_order_relaxed)) [[unlikely]]
            leave_idlers();
    }

    [[nodiscard]] bool is_idle() const { return idle_.load(std::memory_order_relaxed); }
    [[nodiscard]] std::uint32_t idle_workers() const { return idlers_.count.load(std::memory_order_relaxed); }

    /// After offering a task to an empty queue.
    void ensure_watcher();

private:
    static constexpr Duration shortest_nap = std::chrono::microseconds(50);
    static constexpr Duration longest_nap = std::chrono::microseconds(800);

    void leave_idlers();
    bool take_watch();
    bool steal(bool only_overdue);
    bool note_offers();
    [[nodiscard]] bool anything_on_offer() const;

    Worker& worker_;
    Idlers& idlers_;
    std::atomic<bool> idle_ = false;
    bool eager_ = false;
    Duration nap_ = shortest_nap;
    Instant next_look_ = never;
    std::vector<std::uint32_t> noted_;  ///< For each worker, how many tasks it had offered at the last look.
};

}  // namespace unpark::detail
