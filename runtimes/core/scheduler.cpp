#include "runtimes/core/scheduler.hpp"

#include <pthread.h>

#include <string>

namespace unpark::detail {

void intrusive_ptr_add_ref(Scheduler* scheduler) noexcept {
    scheduler->references_.fetch_add(1, std::memory_order_relaxed);
}

void intrusive_ptr_release(Scheduler* scheduler) noexcept {
    // Pairs with itself: every use comes before the delete.
    if (scheduler->references_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete scheduler;
}

Worker& Scheduler::home_for_sockets(const TaskHeader& task) const {
    if (task.is_pinned) return *task.home();
    const auto load = [](const Worker& worker) { return worker.sockets.load(std::memory_order_relaxed); };
    Worker* least = current.worker;
    for (const auto& worker : workers) {
        if (load(*worker) < load(*least)) least = worker.get();
    }
    return *least;
}

Error Scheduler::start_threads() {
    if (!options.own_threads) return {};
    try {
        for (const auto& worker : workers) threads_.emplace_back([this, &self = *worker] { work(self); });
    } catch (const std::system_error& failure) {
        return errno_error(failure.code().value());
    }
    return {};
}

void Scheduler::begin_work(Worker& worker) {
    if (options.on_worker_start) options.on_worker_start(worker.index);
    worker.driver->enter();
}

void Scheduler::work(Worker& worker) {
    ::pthread_setname_np(::pthread_self(), ("unpark-" + std::to_string(worker.index)).c_str());
    const Worker::Entered entered(worker);
    begin_work(worker);
    while (worker.stage == Worker::Stage::running) worker.turn(true);
    wind_down(worker);
}

std::uint64_t Scheduler::thread_number() {
    static constinit std::atomic<std::uint64_t> threads = 0;
    static thread_local const std::uint64_t number = ++threads;
    return number;
}

Worker& Scheduler::claim_thread() {
    const std::uint64_t self = thread_number();
    std::uint64_t claimant = 0;
    if (claimed_by_.compare_exchange_strong(claimant, self)) {
        begin_work(*workers.front());
    } else if (claimant != self) {
        throw_usage_error("a current_thread runtime runs only on the thread that ran it first");
    }
    return *workers.front();
}

}  // namespace unpark::detail
