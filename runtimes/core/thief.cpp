#include "runtimes/core/thief.hpp"

#include <algorithm>

#include "runtimes/core/scheduler.hpp"

namespace unpark::detail {

Instant Thief::look() {
    if (eager_ && steal(false)) return Instant::min();
    eager_ = false;
    if (!idle_.load(std::memory_order_relaxed)) {
        idle_.store(true);
        idlers_.count.fetch_add(1);
    }
    if (!take_watch()) return never;

    const Instant now = Clock::now();
    if (next_look_ == never) {
        note_offers();
    } else if (now < next_look_) {
        return next_look_;
    } else if (steal(true)) {
        return Instant::min();
    } else if (note_offers()) {
        nap_ = std::min(nap_ * 2, longest_nap);
    } else {
        nap_ = shortest_nap;
        next_look_ = never;
        idlers_.watcher.store(nullptr);
        if (!take_watch()) return never;
        note_offers();
    }
    return next_look_ = now + nap_;
}

bool Thief::take_watch() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    Worker* watcher = idlers_.watcher.load();
    if (watcher != nullptr || !anything_on_offer()) return watcher == &worker_;
    return idlers_.watcher.compare_exchange_strong(watcher, &worker_) || watcher == &worker_;
}

void Thief::leave_idlers() {
    idle_.store(false);
    idlers_.count.fetch_sub(1);
    Worker* self = &worker_;
    if (idlers_.watcher.load() != self || !idlers_.watcher.compare_exchange_strong(self, nullptr)) return;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (anything_on_offer()) ensure_watcher();
}

void Thief::ensure_watcher() {
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (idlers_.watcher.load() != nullptr || idlers_.count.load() == 0) return;
    for (const auto& other : worker_.scheduler.workers) {
        Worker* nobody = nullptr;
        Worker* chosen = other.get();
        if (chosen == &worker_ || !chosen->thief.idle_.load()) continue;
        if (!idlers_.watcher.compare_exchange_strong(nobody, chosen)) return;
        if (chosen->thief.idle_.load()) return chosen->nudge();
        idlers_.watcher.compare_exchange_strong(chosen, nullptr);
    }
}

bool Thief::steal(bool only_overdue) {
    const auto& workers = worker_.scheduler.workers;
    for (std::size_t step = 1; step < workers.size(); ++step) {
        const std::size_t victim = (worker_.index + step) % workers.size();
        auto& offered = workers[victim]->offered;
        if (only_overdue && !offered.holds_any_of(noted_[victim])) continue;
        const std::uint32_t count = offered.steal_into(worker_.offered);
        if (count == 0) continue;
        worker_.tally.steals.add(count);
        eager_ = true;
        nap_ = shortest_nap;
        next_look_ = never;
        become_busy();
        if (count > 1) ensure_watcher();
        return true;
    }
    return false;
}

/// True if anything has been offered since the last time.
bool Thief::note_offers() {
    const auto& workers = worker_.scheduler.workers;
    noted_.resize(workers.size());
    bool changed = false;
    for (const auto& other : workers) {
        const std::uint32_t pushed = other->offered.pushed();
        changed |= std::exchange(noted_[other->index], pushed) != pushed && other.get() != &worker_;
    }
    return changed;
}

bool Thief::anything_on_offer() const {
    return std::ranges::any_of(worker_.scheduler.workers,
                               [](const auto& other) { return !other->offered.is_empty(); });
}

}  // namespace unpark::detail
