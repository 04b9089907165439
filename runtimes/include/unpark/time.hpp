#pragma once

#include <atomic>
#include <cstdint>

#include "unpark/clock.hpp"
#include "unpark/task.hpp"

namespace unpark {

namespace detail {

/// Throws UsageError if the current runtime was built without timers.
void require_time();

/// Waits for a deadline, and tells whether it came.
class Alarm : TimedWait {
public:
    explicit Alarm(Instant deadline) : deadline_(deadline) {}
    bool start(TaskHeader& task);
    [[nodiscard]] bool finish() const { return expired_; }

private:
    void expire() override;
    void interrupt(Interruption why) override;

    Instant deadline_;
    TaskHeader* task_ = nullptr;
    bool expired_ = false;
};

}  // namespace detail

/// Awaiting it waits until its deadline, never less. A cancel throws Cancelled.
class [[nodiscard]] Sleep {
public:
    explicit Sleep(Instant deadline) : deadline_(deadline) {}

    [[nodiscard]] auto make_wait() const {
        struct Wait final : detail::Alarm {
            using Alarm::Alarm;
            [[nodiscard]] bool was_cancelled() const { return !Alarm::finish(); }
            void finish() const {
                if (was_cancelled()) detail::throw_cancelled();
            }
        };
        detail::require_time();
        return Wait(deadline_);
    }

private:
    Instant deadline_;
};

/// Sleeps with equal deadlines end in the order in which they were awaited.
inline Sleep sleep_until(Instant deadline) { return Sleep(deadline); }

/// The delay counts from this call.
template <class Rep, class Period>
Sleep sleep(std::chrono::duration<Rep, Period> delay) {
    return Sleep(later(now(), delay));
}

/// What an Interval does when tick() is awaited a period or more too late.
enum class MissedTicks : std::uint8_t {
    skip,   ///< Ticks once, then goes on with the original schedule.
    burst,  ///< Ticks at once for each that was missed.
    delay,  ///< Ticks once, and counts the next period from then.
};

/// Ticks every period, the first time one period after it is made. For one task at a time.
class Interval {
public:
    /// Throws UsageError unless the period is positive.
    explicit Interval(Duration period, MissedTicks missed = MissedTicks::skip);
    /// Waits for the next tick, and gives the time that it was due. A cancel throws, and loses no tick.
    Task<Instant> tick();

private:
    Duration period_;
    MissedTicks missed_;
    Instant next_;
};

/// A deadline that one task waits for while others move it, as for an idle timeout.
class Timer final : detail::TimedWait {
public:
    explicit Timer(Instant deadline = never) : deadline_(deadline) {}

    /// From any thread. Moving it later takes constant time.
    void reset(Instant deadline);
    [[nodiscard]] Instant deadline() const { return deadline_.load(std::memory_order_relaxed); }
    /// Waits until the deadline, wherever it has been moved to. A cancel throws Cancelled.
    Task<> wait();

private:
    struct Nap;
    void expire() override;
    void interrupt(detail::Interruption why) override;
    void wake();

    std::atomic<Instant> deadline_;
    std::atomic<detail::Worker*> armed_on_ = nullptr;
    std::atomic<detail::TaskHeader*> waiter_ = nullptr;
    std::atomic<bool> has_waiter_ = false;
};

}  // namespace unpark
