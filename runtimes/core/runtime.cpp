#include "unpark/runtime.hpp"

#include "runtimes/core/scheduler.hpp"

namespace unpark {

using detail::current;
using detail::Worker;

namespace {

[[noreturn]] void refuse(detail::TaskHeader& task, const char* why) {
    detail::discard(task);
    detail::throw_usage_error(why);
}

void send(Worker& worker, detail::TaskHeader& task) {
    const detail::Scheduler& scheduler = worker.scheduler;
    task.anchor.store(&worker, std::memory_order_relaxed);
    task.generation = 0;
    if (current.worker != nullptr && &current.worker->scheduler == &scheduler) return detail::launch(task);
    if (scheduler.is_shutting_down() || !worker.send(task)) refuse(task, "the runtime has been shut down");
}

void check_may_run(const detail::Scheduler& scheduler) {
    if (current.worker != nullptr) {
        detail::throw_usage_error(
            "block_on() and run() cannot be called from inside a runtime: use co_await");
    }
    if (scheduler.is_shutting_down()) detail::throw_usage_error("the runtime has been shut down");
}

void add(Counters& total, Worker& worker) {
    using detail::WakeCause;
    detail::Tally& tally = worker.tally;
    total.loop_turns += tally.loop_turns.get();
    total.parks += tally.parks.get();
    total.wakes_by_io += tally.wakes_by(WakeCause::io).get();
    total.wakes_by_timer += tally.wakes_by(WakeCause::timer).get();
    total.wakes_by_pool += tally.wakes_by(WakeCause::pool).get();
    total.wakes_by_thread += tally.wakes_by(WakeCause::thread).get();
    total.wakes_by_nothing += tally.wakes_by(WakeCause::nothing).get();
    total.steals += tally.steals.get();
    total.spin_time += std::chrono::nanoseconds(tally.spin_ns.get());
    if (worker.abilities.counts_system_calls) {
        total.system_calls = total.system_calls.value_or(0) + tally.system_calls.get();
    }
}

}  // namespace

std::size_t worker_index() { return detail::this_worker().index; }

Handle Handle::current() { return Handle(&detail::this_worker().scheduler); }

detail::Scheduler& Handle::scheduler() const {
    if (!scheduler_) detail::throw_usage_error("this Runtime or Handle has been moved from");
    return *scheduler_;
}

std::size_t Handle::workers() const { return scheduler().workers.size(); }

const std::string& Handle::backend() const { return scheduler().options.backend; }

Error Handle::fallback_reason() const { return scheduler().fallback_reason; }

Counters Handle::counters() const {
    Counters total;
    for (const auto& worker : scheduler().workers) add(total, *worker);
    return total;
}

Counters Handle::counters(std::size_t worker) const {
    Counters total;
    add(total, *scheduler().workers.at(worker));
    return total;
}

void Handle::advance(Duration time) const {
    detail::Scheduler& shared = scheduler();
    if (!shared.options.manual_clock) detail::throw_usage_error("advance() needs Builder::manual_clock()");
    Instant before = shared.manual_now.load();
    while (!shared.manual_now.compare_exchange_weak(before, later(before, time))) {
    }
    for (const auto& worker : shared.workers) worker->nudge();
}

void Handle::inject(detail::TaskHeader& task) const {
    if (!scheduler_) refuse(task, "this Runtime or Handle has been moved from");
    const std::size_t next = scheduler_->next_worker.fetch_add(1, std::memory_order_relaxed);
    // An idle worker if there is one: a busy one reads its mail only between tasks.
    const auto& all = scheduler_->workers;
    for (std::size_t step = 0; step < all.size(); ++step) {
        Worker& worker = *all[(next + step) % all.size()];
        if (worker.thief.is_idle()) return send(worker, task);
    }
    send(*all[next % all.size()], task);
}

void Handle::inject_at(std::size_t worker, detail::TaskHeader& task) const {
    if (!scheduler_ || worker >= workers()) refuse(task, "spawn_on(): there is no such worker");
    task.pin(*scheduler_->workers[worker]);
    send(*task.home(), task);
}

Runtime::~Runtime() { shutdown(); }

void Runtime::shutdown() {
    if (scheduler_) scheduler_->shut_down();
}

void Runtime::drive(detail::TaskHeader& task) {
    Worker* worker = nullptr;
    try {
        check_may_run(scheduler());
        if (!scheduler_->options.own_threads) worker = &scheduler_->claim_thread();
    } catch (...) {
        detail::discard(task);
        throw;
    }
    task.progress = detail::TaskHeader::Progress::started;  // So that what it spawns is not nested.
    if (worker == nullptr) return inject(task);

    struct Finished final : detail::Joiner {
        void notify() override { detail::current.worker->stay_awake(); }
    } finished;
    const Worker::Entered entered(*worker);
    task.anchor.store(worker, std::memory_order_relaxed);
    task.joiner = &finished;
    task.state.watch();
    detail::launch(task);
    while (!task.state.is_finished()) worker->turn(true);
    // The loop may not turn again for long, and peers should see the end of what the task has dropped.
    for (const auto closes = worker->closes_started; worker->closes_ended < closes;) worker->turn(true);
}

bool Runtime::run(RunMode mode) {
    check_may_run(scheduler());
    if (scheduler_->options.own_threads) detail::throw_usage_error("run() is for a current_thread runtime");
    Worker& worker = scheduler_->claim_thread();
    const Worker::Entered entered(worker);
    worker.sleeps_only_if_alive = true;
    struct Restore {
        ~Restore() { worker.sleeps_only_if_alive = false; }
        Worker& worker;
    } restore{worker};
    while (worker.is_alive()) {
        worker.turn(mode != RunMode::no_wait);
        // As in libuv, a single turn that slept for a timer also runs it.
        if (mode == RunMode::once) worker.run_timers();
        if (mode != RunMode::until_done) break;
    }
    return worker.is_alive();
}

}  // namespace unpark
