// A worker's event loop: its phases, and its sleep.

#include <algorithm>
#include <ctime>

#include "runtimes/core/scheduler.hpp"
#include "runtimes/core/system_call.hpp"
#include "runtimes/core/worker.hpp"
#include "runtimes/trace/log.hpp"

namespace unpark::detail {
namespace {

/// A busy loop with no I/O of its own in flight polls only this often, for the Driver's housekeeping.
constexpr std::uint64_t turns_per_needless_poll = 1024;

/// Gives each phase of a turn its span in a trace.
class Stopwatch {
public:
    explicit Stopwatch(TraceLog* log) : log_(log), start_(log != nullptr ? Clock::now() : Instant()) {}

    void lap(const char* phase) {
        if (log_ != nullptr) [[unlikely]]
            record(phase);
    }

private:
    [[gnu::noinline]] void record(const char* phase) {
        const Instant end = Clock::now();
        log_->add({TraceEvent::Kind::phase, 0, phase, std::exchange(start_, end), end});
    }

    TraceLog* log_;
    Instant start_;
};

}  // namespace

void Worker::turn(bool may_sleep) {
    tally.loop_turns.add();
    Stopwatch stopwatch(trace);
    run_timers();
    stopwatch.lap("timers");
    run_pending();
    stopwatch.lap("pending");
    run_hooks(Phase::idle);
    run_hooks(Phase::prepare);
    stopwatch.lap("idle/prepare");
    poll(may_sleep);
    stopwatch.lap("poll");
    run_hooks(Phase::check);
    stopwatch.lap("check");
    run_hooks(Phase::close);
    stopwatch.lap("close");
}

void Worker::run_timers() {
    if (timers.empty() && !std::exchange(needs_time_, false)) return;
    timers_ran_at_ = scheduler.now();
    timers.expire(timers_ran_at_);
}

/// What other threads and the pool have sent, then the tasks that are runnable.
void Worker::run_pending() {
    read_mail();
    if (stage == Stage::running) run_tasks();
}

void Worker::read_mail() {
    if (inbox_.is_empty()) return;
    was_busy_ = true;
    for (Message* message = inbox_.take(); message != nullptr;) {
        Message& oldest = *std::exchange(message, message->next);
        oldest.deliver(oldest, *this);
    }
}

void Worker::run_hooks(Phase phase) {
    if (!has_hooks(phase)) return;
    Hooks due;
    due.swap(hooks_[static_cast<std::size_t>(phase)]);
    while (!due.empty()) {
        PhaseHook& next = due.front();
        due.pop_front();
        if (phase != Phase::close) hook(phase, next);
        next.on_phase();
    }
}

void Worker::poll(bool may_sleep) {
    const bool has_work = std::exchange(stay_awake_, false) || has_runnable() || has_hooks(Phase::idle) ||
                          has_hooks(Phase::close);
    if (sleeps_only_if_alive && !is_alive()) may_sleep = false;
    if (may_sleep && !has_work) return poll_idle();
    if (operations == 0 && has_work && tally.loop_turns.get() % turns_per_needless_poll != 0) return;
    driver->wait(Driver::at_once);
    driver->dispatch();
}

void Worker::poll_idle() {
    Instant deadline = timers.next_deadline();
    if (scheduler.options.manual_clock) deadline = deadline <= scheduler.now() ? Driver::at_once : never;
    if (shares_work_ && stage == Stage::running) deadline = std::min(deadline, thief.look());

    auto action = Pacer::Action::park;
    const bool was_busy = std::exchange(was_busy_, false);
    if (pacer_.is_active() || deadline != never) {
        const Instant now = Clock::now();
        if (pacer_.is_active()) action = pacer_.next(now, was_busy, arrivals);
        if (deadline <= now) action = Pacer::Action::poll;
        if (action == Pacer::Action::nap && inbox_.is_empty()) nap(std::min(deadline, now + pacer_.budget()));
        tally.spin_ns.add(static_cast<std::uint64_t>(pacer_.take_spin_time().count()));
    }
    if (action == Pacer::Action::park && inbox_.try_park()) return sleep(deadline);
    driver->wait(Driver::at_once);
    was_busy_ |= driver->dispatch() != 0;
}

void Worker::sleep(Instant deadline) {
    tally.parks.add();
    const Instant start = trace_time();
    driver->wait(deadline);
    const Instant end = trace_time();
    const bool has_mail = inbox_.unpark();
    WakeCause cause = WakeCause::nothing;
    if (driver->dispatch() != 0 || has_runnable()) {
        was_busy_ = true;
        cause = WakeCause::io;
    } else if (has_mail) {
        cause = woken_by_.load(std::memory_order_relaxed);
    } else if (deadline != never && Clock::now() >= deadline) {
        cause = WakeCause::timer;
    }
    count_wake("park", start, deadline, end, cause);
}

void Worker::nap(Instant deadline) {
    tally.parks.add();
    const Instant start = trace_time();
    const timespec until = sys::to_timespec(deadline.time_since_epoch());
    count_system_call();
    ::clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr);
    count_wake("nap", start, deadline, trace_time(), WakeCause::timer);
}

void Worker::count_wake(const char* name, Instant start, Instant deadline, Instant end, WakeCause cause) {
    tally.wakes_by(cause).add();
    if (trace == nullptr) return;
    Instant caused_at = cause == WakeCause::timer ? deadline : end;
    if (cause == WakeCause::pool || cause == WakeCause::thread) caused_at = trace->woken_at.load();
    const std::int64_t timeout_ns =
        deadline == never ? -1 : std::max(deadline - start, Duration::zero()).count();
    trace->add(
        {TraceEvent::Kind::park, static_cast<std::uint32_t>(cause), name, start, end, timeout_ns, caused_at});
}

bool Worker::has_runnable() const {
    return stage == Stage::running &&
           !(queue_.empty() && deferred_.empty() && pinned_.empty() && offered.is_empty());
}

bool Worker::is_alive() const {
    return references != 0 || parked_ != 0 || has_runnable() || !inbox_.is_empty() ||
           closes_ended != closes_started || has_hooks(Phase::close);
}

}  // namespace unpark::detail
