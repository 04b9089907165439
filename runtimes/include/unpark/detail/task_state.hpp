#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace unpark::detail {

/// What the lock-free headers are built from. A model checker supplies its own.
struct RealAtomics {
    template <class T>
    using Atomic = std::atomic<T>;
    static void pause() { std::this_thread::yield(); }
};

/// The one word that a task shares with its join handle, which may be on any thread.
///
/// - The header lives until the task has finished and every reference is released. Exactly one call of
///   finish() or release() reports that.
/// - The task writes its outcome before finish(); the handle reads it after is_finished().
/// - The handle writes its joiner before watch(); the task reads it only if finish() says `notify`.
/// - A task cannot finish between begin_cancel() and end_cancel(), so its runtime is alive in between.
template <class Atomics = RealAtomics>
class TaskState {
public:
    enum class Finish : std::uint8_t { keep, notify, free };

    /// Acquire: pairs with finish().
    [[nodiscard]] bool is_finished() const { return (bits_.load(std::memory_order_acquire) & finished) != 0; }
    /// Relaxed: a worker that must see the request is sent a message after it.
    [[nodiscard]] bool is_cancelled() const {
        return (bits_.load(std::memory_order_relaxed) & cancelled) != 0;
    }
    /// Relaxed: it only detects misuse.
    [[nodiscard]] bool is_watched() const { return (bits_.load(std::memory_order_relaxed) & watched) != 0; }

    /// Releases the outcome to is_finished(), and acquires from watch(), end_cancel() and release().
    Finish finish() {
        std::uint32_t bits = bits_.load(std::memory_order_relaxed) & ~cancelling;
        while (!bits_.compare_exchange_weak(bits, bits | finished, std::memory_order_acq_rel,
                                            std::memory_order_relaxed)) {
            if ((bits & cancelling) != 0) Atomics::pause();
            bits &= ~cancelling;
        }
        if ((bits & watched) != 0) return Finish::notify;
        return bits < reference ? Finish::free : Finish::keep;
    }

    /// Asks finish() to notify. False if it is too late.
    bool watch() { return change_unless(finished, watched, 0); }
    /// The same, without a locked instruction, for a new task that no other thread knows of.
    void watch_from_the_start() { bits_.store(reference | watched, std::memory_order_relaxed); }
    /// Takes that back. False if it is too late, and the notice is on its way.
    bool unwatch() { return change_unless(finished, 0, watched); }

    /// False if the task has finished or is cancelled already.
    bool begin_cancel() { return change_unless(finished | cancelled, cancelled | cancelling, 0); }
    /// Release: pairs with finish().
    void end_cancel() { bits_.fetch_sub(cancelling, std::memory_order_release); }

    void retain() { bits_.fetch_add(reference, std::memory_order_relaxed); }

    /// True if the header is now to be freed. Pairs with finish() and with other releases.
    bool release() {
        const auto is_last = [](std::uint32_t bits) {
            return (bits & finished) != 0 && bits < 2 * reference;
        };
        return is_last(bits_.load(std::memory_order_acquire)) ||
               is_last(bits_.fetch_sub(reference, std::memory_order_acq_rel));
    }

private:
    static constexpr std::uint32_t finished = 1;
    static constexpr std::uint32_t watched = 2;
    static constexpr std::uint32_t cancelled = 4;
    static constexpr std::uint32_t cancelling = 8;
    static constexpr std::uint32_t reference = 16;

    /// Releases the joiner to finish(), and on failure acquires the outcome from it.
    bool change_unless(std::uint32_t obstacles, std::uint32_t set, std::uint32_t clear) {
        std::uint32_t bits = bits_.load(std::memory_order_acquire);
        while ((bits & obstacles) == 0) {
            if (bits_.compare_exchange_weak(bits, (bits | set) & ~clear, std::memory_order_acq_rel,
                                            std::memory_order_acquire)) {
                return true;
            }
        }
        return false;
    }

    typename Atomics::template Atomic<std::uint32_t> bits_{reference};  // The join handle's.
};

}  // namespace unpark::detail
