// How a worker queues, runs, parks and wakes tasks.

#include "runtimes/core/worker.hpp"

#include "runtimes/core/pools.hpp"
#include "runtimes/core/scheduler.hpp"
#include "runtimes/trace/log.hpp"

namespace unpark::detail {
namespace {

using Progress = TaskHeader::Progress;

/// Waits that a task may finish without suspending, before it has to let others run.
constexpr int cooperative_budget = 128;
/// Tasks that run between two looks at timers and I/O.
constexpr int tasks_per_turn = 128;
constexpr std::uint64_t turns_per_fair_turn = 32;

[[gnu::noinline]] void expire_if_due(Scope& scope, const Scheduler& scheduler) {
    if (scope.deadline() <= scheduler.now()) scope.expire();
}

}  // namespace

Worker::Worker(Scheduler& owner, std::size_t number, std::unique_ptr<Driver> backend)
    : scheduler(owner),
      index(number),
      driver(std::move(backend)),
      abilities(driver->abilities()),
      trace(owner.options.recorder ? &owner.options.recorder->add_log() : nullptr),
      thief(*this, owner.idlers),
      offered(owner.options.workers > 1 ? owner.options.limits.run_queue : 1),
      shares_work_(owner.options.workers > 1),
      pacer_(owner.options.policy, owner.options.latency_budget) {
    // Acquire: pairs with nudge(), so that the turn sees what a second, skipped nudge was about.
    nudge_.deliver = [](Message&, Worker& self) { self.nudged_.exchange(false, std::memory_order_acq_rel); };
}

Worker::Entered::Entered(Worker& worker) : outer_(std::exchange(current, Current{.worker = &worker})) {
    open_pools();
}

[[gnu::always_inline]] inline void Worker::run(TaskHeader& task) {
    current.task = &task;
    current.budget = cooperative_budget;
    if (task.progress != Progress::fresh) {
        current.spawn_depth = task.depth = 0;
    } else if (task.state.is_cancelled()) [[unlikely]] {
        return discard(task);
    } else {
        task.progress = Progress::started;
        current.spawn_depth = (task.depth + 1) % RunQueue::depths;
    }
    for (;;) {
        Call& call = *task.innermost;
        current.step = Step::returned;
        call.frame.resume();
        if (current.step == Step::returned) {
            task.innermost = call.outer;
            if (call.outer != nullptr) continue;
            strike_off(task);
            return finish(task);
        } else if (current.step == Step::suspended) {
            return;
        } else if (current.step == Step::departing) {
            destination_->post(task);
            return;
        }
    }
}

void Worker::run_traced(TaskHeader& task) {
    const Where where = task.spawned_at;
    const auto address = reinterpret_cast<std::intptr_t>(&task);
    const Instant start = Clock::now();
    run(task);
    trace->add({TraceEvent::Kind::task, where.line(), where.file_name(), start, Clock::now(), address});
}

void Worker::run_tasks() {
    if (trace != nullptr) return shares_work_ ? run_batch<true, true>() : run_batch<false, true>();
    return shares_work_ ? run_batch<true, false>() : run_batch<false, false>();
}

/// A template, so that the hottest loop tests neither setting.
template <bool SharesWork, bool Traced>
void Worker::run_batch() {
    if constexpr (SharesWork) {
        while (TaskHeader* task = deferred_.pop()) place(*task);
    } else {
        queue_.append(deferred_);
    }
    // A turn begins at depth 0, and now and then with the shallowest nested task, so that a deep tree cannot
    // hold up the rest. If that were every time, the tree would spread out breadth first.
    const bool is_fair_turn = tally.loop_turns.get() % turns_per_fair_turn == 0;
    TaskHeader* task = SharesWork     ? first_shared_task(is_fair_turn)
                       : is_fair_turn ? queue_.pop_shallowest()
                                      : queue_.pop_unnested();
    if (task == nullptr) task = queue_.pop_deepest();
    if (task == nullptr) return;
    was_busy_ = true;
    thief.become_busy();
    for (int left = tasks_per_turn; task != nullptr;) {
        Traced ? run_traced(*task) : run(*task);
        if (--left == 0) break;
        if (SharesWork && offers_too_few()) offer_surplus();
        task = !SharesWork || queue_.has_nested() ? queue_.pop_deepest() : next_shared_task();
    }
    current.task = nullptr;
    current.spawn_depth = 0;
}

void Worker::park(TaskHeader& task, Wait& wait) {
    task.wait = &wait;
    task.parked_on.store(this, std::memory_order_relaxed);
    ++parked_;
    if (task.progress != Progress::on_roster) {
        task.progress = Progress::on_roster;
        roster_.push_back(task);
    }
    if (task.scope != nullptr && task.scope->deadline() != never)
        timers.arm(*task.scope, task.scope->deadline());
    current.step = Step::suspended;
}

inline void Worker::unpark(TaskHeader& task) {
    task.parked_on.store(nullptr, std::memory_order_relaxed);
    --parked_;
    if (task.scope != nullptr) disarm(*task.scope);
    if (task.wait_is_timed) {
        task.wait_is_timed = false;
        timers.disarm(static_cast<TimedWait&>(*task.wait));
    }
}

/// A task whose waits all end within the turn may never be parked in the timers phase, so its deadline is
/// also held against the time that the last such phase saw.
void Worker::disarm(Scope& scope) {
    timers.disarm(scope);
    needs_time_ = true;
    if (scope.deadline() <= timers_ran_at_) scope.expire();
}

void Worker::defer(TaskHeader& task) {
    task.depth = 0;
    deferred_.push_back(task);
    current.step = Step::suspended;
    if (task.scope != nullptr) [[unlikely]]
        expire_if_due(*task.scope, scheduler);
}

void Worker::wake(TaskHeader& task) {
    unpark(task);
    task.depth = 0;
    // A wait that ends as it starts: the task has not suspended yet, so no other worker may get it.
    if (&task == current.task) [[unlikely]]
        return deferred_.push_back(task);
    schedule(task);
}

void Worker::wake_joiner(TaskHeader& task) {
    if (task.depth == 0 || task.is_pinned || stage != Stage::running) return wake(task);
    unpark(task);
    queue_.push_front(task);
}

void Worker::wake_from_io(TaskHeader& task) {
    if (task.home() != this || stage != Stage::running) return wake(task);
    unpark(task);
    thief.become_busy();
    trace != nullptr ? run_traced(task) : run(task);
    current.task = nullptr;
}

void Worker::depart(TaskHeader& task, Worker& destination, void (*arrive)(Message&, Worker&)) {
    strike_off(task);
    task.deliver = arrive;
    task.depth = 0;
    destination_ = &destination;
    current.step = Step::departing;
}

void Worker::interrupt_cancelled(TaskHeader& task) {
    if (task.parked_on.load(std::memory_order_relaxed) != this || !task.is_cancelled()) return;
    is_interrupting = true;
    task.wait->interrupt(Interruption::cancel);
    is_interrupting = false;
}

bool Worker::post(Message& message, WakeCause cause) {
    return inbox_.post(message, [&] {
        woken_by_.store(cause, std::memory_order_relaxed);
        if (trace != nullptr) trace->woken_at.store(Clock::now(), std::memory_order_relaxed);
        driver->wake();
    });
}

bool Worker::send(TaskHeader& task) {
    task.deliver = [](Message& message, Worker& self) { self.schedule(static_cast<TaskHeader&>(message)); };
    return post(task);
}

void Worker::nudge() {
    if (!nudged_.exchange(true, std::memory_order_acq_rel)) post(nudge_);
}

// The calls that every wait makes live here, where they can be inlined into each other.

void park(TaskHeader& task, Wait& wait) { current.worker->park(task, wait); }

[[gnu::flatten]] void defer(TaskHeader& task) { current.worker->defer(task); }

void resume(TaskHeader& task, WakeCause cause) {
    Worker& worker = *task.parked_on.load(std::memory_order_relaxed);
    if (&worker == current.worker) return worker.wake(task);
    task.deliver = [](Message& message, Worker& self) { self.wake(static_cast<TaskHeader&>(message)); };
    worker.post(task, cause);
}

[[gnu::flatten]] void resume(TaskHeader& task) { resume(task, WakeCause::thread); }

}  // namespace unpark::detail
