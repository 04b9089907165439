#pragma once

#include <array>
#include <boost/intrusive/list.hpp>
#include <memory>
#include <vector>

#include "runtimes/core/inbox.hpp"
#include "runtimes/core/pacer.hpp"
#include "runtimes/core/run_queue.hpp"
#include "runtimes/core/steal_queue.hpp"
#include "runtimes/core/tally.hpp"
#include "runtimes/core/thief.hpp"
#include "runtimes/core/timer_heap.hpp"
#include "unpark/driver.hpp"

namespace unpark::detail {

class Scheduler;
class TraceLog;

/// The phases that callbacks can hook into.
enum class Phase : std::uint8_t { idle, prepare, check, close, shutdown };

/// Runs in every turn while it is hooked, or only once in the close phase. It may unhook itself and others.
class PhaseHook
    : public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
public:
    virtual void on_phase() = 0;

protected:
    ~PhaseHook() = default;
};

/// One event loop: a thread's Driver, tasks and timers. Other threads use only what is marked for them.
///
/// A task is always in one place: running, in one queue, parked on one worker, or in the mail. A parked task
/// is woken by the worker that it is parked on, so it cannot run again before it has fully suspended.
class alignas(64) Worker {
public:
    enum class Stage : std::uint8_t {
        running,
        stopping,  ///< Tasks no longer run. Those that become runnable are kept for the shutdown to destroy.
        stopped,   ///< Tasks that still arrive are destroyed at once.
    };

    Worker(Scheduler& owner, std::size_t number, std::unique_ptr<Driver> backend);

    /// Makes this the calling thread's worker, for as long as the object lives.
    class Entered {
    public:
        explicit Entered(Worker& worker);
        Entered(const Entered&) = delete;
        Entered& operator=(const Entered&) = delete;
        ~Entered() { current = outer_; }

    private:
        Current outer_;
    };

    // The loop (loop.cpp).

    /// One turn. It sleeps only if `may_sleep`, and there is nothing to do.
    void turn(bool may_sleep);
    void run_timers();
    /// Whether a task, a referenced handle or a close is outstanding.
    [[nodiscard]] bool is_alive() const;
    void hook(Phase phase, PhaseHook& hook) { hooks_[static_cast<std::size_t>(phase)].push_back(hook); }
    /// Keeps the current turn from sleeping.
    void stay_awake() { stay_awake_ = true; }

    // Tasks (worker.cpp).

    /// Queues a runnable task here, or sends it to the worker that it is pinned to.
    void schedule(TaskHeader& task) {
        if (shares_work_ || stage != Stage::running) return place(task);
        queue_.push_back(task);
    }
    void park(TaskHeader& task, Wait& wait);
    void defer(TaskHeader& task);
    /// Ends the wait of a task that is parked here. It runs in the pending phase.
    void wake(TaskHeader& task);
    /// The same for a task that waited for a child. It goes on before its own siblings start.
    void wake_joiner(TaskHeader& task);
    /// The same from Driver::dispatch(). A task that is pinned here runs at once, while its data is cached.
    void wake_from_io(TaskHeader& task);
    /// Suspends the running task, and has `arrive` called with it on another worker.
    void depart(TaskHeader& task, Worker& destination, void (*arrive)(Message&, Worker&));
    /// Interrupts the task's wait if it is parked here and not shielded.
    void interrupt_cancelled(TaskHeader& task);

    // For any thread.

    /// False once the worker has stopped for good.
    bool post(Message& message, WakeCause cause = WakeCause::thread);
    /// Posts a runnable task.
    bool send(TaskHeader& task);
    /// Makes the loop turn.
    void nudge();

    // Shutdown (shutdown.cpp).

    /// Ends every wait, and gives the tasks that are left.
    std::vector<TaskHeader*> drain();
    /// Finishes the closes, turns away all further mail, and destroys the Driver.
    void close();

    Scheduler& scheduler;
    const std::size_t index;
    std::unique_ptr<Driver> driver;
    const Driver::Abilities abilities;
    TraceLog* const trace;  ///< Null unless the runtime is being traced.
    Stage stage = Stage::running;
    TimerHeap timers;
    std::size_t operations = 0;  ///< In flight with the Driver. With none, a busy loop seldom polls.
    std::uint64_t arrivals = 0;  ///< Reads that had to wait, and have completed.
    std::uint64_t closes_started = 0;
    std::uint64_t closes_ended = 0;
    std::size_t references = 0;  ///< Callback handles that keep the loop alive.
    bool is_interrupting = false;
    bool sleeps_only_if_alive = false;

    // Other threads read these.
    Tally tally;
    std::atomic<std::uint32_t> sockets = 0;  ///< Bound here.
    Thief thief;
    alignas(64) StealQueue<TaskHeader> offered;

private:
    using Hooks = boost::intrusive::list<PhaseHook, boost::intrusive::constant_time_size<false>>;
    using Roster = boost::intrusive::list<
        TaskHeader, boost::intrusive::member_hook<TaskHeader, TaskHeader::Hook, &TaskHeader::roster_hook>,
        boost::intrusive::constant_time_size<false>>;

    void run_pending();
    void run_hooks(Phase phase);
    void poll(bool may_sleep);
    void poll_idle();
    void sleep(Instant deadline);
    void nap(Instant deadline);
    void count_wake(const char* name, Instant start, Instant deadline, Instant end, WakeCause cause);
    [[nodiscard]] Instant trace_time() const { return trace != nullptr ? Clock::now() : Instant(); }
    void read_mail();
    [[nodiscard]] bool has_runnable() const;
    [[nodiscard]] bool has_hooks(Phase phase) const {
        return !hooks_[static_cast<std::size_t>(phase)].empty();
    }

    void run_tasks();
    template <bool SharesWork, bool Traced>
    void run_batch();
    void run(TaskHeader& task);
    void run_traced(TaskHeader& task);
    void unpark(TaskHeader& task);
    void disarm(Scope& scope);
    void strike_off(TaskHeader& task) {
        if (task.progress != TaskHeader::Progress::on_roster) return;
        task.progress = TaskHeader::Progress::started;
        roster_.erase(Roster::s_iterator_to(task));
    }

    // Work sharing (sharing.cpp).

    /// One for each idle worker, and one of a tree in reserve, so that the next thief need not wait.
    [[nodiscard]] bool offers_too_few() const {
        return offered.size() < thief.idle_workers() + (queue_.is_layered() ? 1 : 0);
    }
    [[nodiscard]] bool stays_private(const TaskHeader& task) const;
    void place(TaskHeader& task);
    bool offer(TaskHeader& task);
    void offer_surplus();
    TaskHeader* first_shared_task(bool is_fair_turn);
    TaskHeader* next_shared_task();

    const bool shares_work_;
    bool stay_awake_ = false;
    bool was_busy_ = false;  ///< Something has run since the last idle poll.
    bool pinned_first_ = false;
    std::uint8_t offered_depth_ = 0;  ///< Of the task that was offered last.
    bool needs_time_ = false;         ///< The next timers phase reads the clock even if no timer is armed.
    std::uint32_t offers_to_last_unnested_ = 0;  ///< How many had been offered with the last of depth 0.
    Instant timers_ran_at_;
    RunQueue queue_;
    Fifo<TaskHeader> pinned_;  ///< Only where work is shared; otherwise all are in `queue_`.
    Fifo<TaskHeader> deferred_;
    Roster roster_;  ///< Holds every task that is parked here, for the shutdown to find.
    std::size_t parked_ = 0;
    Worker* destination_ = nullptr;
    std::array<Hooks, 5> hooks_;
    Pacer pacer_;

    alignas(64) Inbox<Message> inbox_;
    std::atomic<WakeCause> woken_by_ = WakeCause::thread;
    std::atomic<bool> nudged_ = false;
    Message nudge_{};
};

/// The calling thread's worker. Throws UsageError outside a runtime.
inline Worker& this_worker() {
    if (current.worker == nullptr) throw_usage_error("this call needs a runtime: make it from inside a task");
    return *current.worker;
}

/// The same, and keeps the running task, if there is one, on that worker for good.
inline Worker& pin_here() {
    Worker& worker = this_worker();
    if (current.task != nullptr) current.task->pin(worker);
    return worker;
}

/// Gives an exception that nobody can catch to set_unjoined_handler()'s handler.
void report_unjoined(const std::exception_ptr& exception) noexcept;

/// Publishes a task's outcome.
inline void finish(TaskHeader& task) {
    switch (task.state.finish()) {
    case TaskState<>::Finish::keep:
        return;
    case TaskState<>::Finish::notify:
        return task.joiner->notify();
    case TaskState<>::Finish::free:
        return destroy(task);
    }
}

/// Destroys the frames of a task that is neither running nor parked, and finishes it as cancelled.
void discard(TaskHeader& task);

/// resume(), with the cause to count if it wakes the worker.
void resume(TaskHeader& task, WakeCause cause);

}  // namespace unpark::detail
