#include "unpark/time.hpp"

#include "runtimes/core/scheduler.hpp"

namespace unpark {

using detail::current;

Instant now() { return current.worker != nullptr ? current.worker->scheduler.now() : Clock::now(); }

namespace detail {

void require_time() {
    if (current.worker != nullptr) current.worker->scheduler.require_time();
}

bool Alarm::start(TaskHeader& task) {
    task_ = &task;
    current.worker->timers.arm(*this, deadline_);  // Before a timeout's, so that it wins a tie.
    park_timed(task, *this);
    return false;
}

void Alarm::expire() {
    expired_ = true;
    current.worker->wake(*task_);
}

void Alarm::interrupt(Interruption /*why*/) { current.worker->wake(*task_); }

}  // namespace detail

Interval::Interval(Duration period, MissedTicks missed)
    : period_(period), missed_(missed), next_(later(now(), period)) {
    if (period <= Duration::zero()) detail::throw_usage_error("an Interval needs a period above zero");
}

Task<Instant> Interval::tick() {
    const Instant due = next_;
    co_await sleep_until(due);
    const Duration late = now() - due;
    if (missed_ == MissedTicks::burst || late < period_) {
        next_ = later(due, period_);
    } else {
        next_ = later(due + (missed_ == MissedTicks::skip ? late - late % period_ : late), period_);
    }
    co_return due;
}

// A Timer is in the heap of its waiter's worker. A reset on that worker moves it there. From elsewhere, a
// reset to an earlier time wakes the waiter, and one to a later time lets it wake when it would have; either
// way it arms the timer again. The reset writes `deadline_` and then reads `waiter_`, and the wait does the
// reverse.

struct Timer::Nap {
    explicit Nap(Timer& timer) : owner(timer) {
        if (owner.has_waiter_.exchange(true))
            detail::throw_usage_error("only one task at a time may wait for a Timer");
    }
    Nap(const Nap&) = delete;
    ~Nap() { owner.has_waiter_.store(false); }

    bool start(detail::TaskHeader& task) {
        owner.armed_on_.store(current.worker, std::memory_order_relaxed);
        detail::park_timed(task, owner);
        owner.waiter_.store(&task);
        current.worker->timers.arm(owner, owner.deadline_.load());
        return false;
    }
    static void finish() {}

    Timer& owner;
};

void Timer::reset(Instant deadline) {
    detail::Worker* here = current.worker;
    if (here != nullptr && armed_on_.load(std::memory_order_relaxed) == here) {
        deadline_.store(deadline, std::memory_order_relaxed);
        here->timers.arm(*this, deadline);
    } else if (deadline < deadline_.exchange(deadline)) {
        wake();
    }
}

Task<> Timer::wait() {
    detail::require_time();
    Nap nap(*this);
    do {
        co_await nap;
    } while (now() < deadline());
}

void Timer::wake() {
    detail::TaskHeader* waiter = waiter_.exchange(nullptr);
    if (waiter == nullptr) return;
    armed_on_.store(nullptr, std::memory_order_relaxed);
    detail::resume(*waiter);
}

void Timer::expire() { wake(); }

void Timer::interrupt(detail::Interruption /*why*/) { wake(); }

}  // namespace unpark
