// The orderly end of a runtime. All workers pass through these steps together:
//
// 1. Stop running tasks.
// 2. Interrupt every wait, and turn until the kernel and the pool hold no frame.
// 3. Stand still while one of them destroys the frames, children before their parents.
// 4. Finish the closes that this started, and destroy the Driver.

#include <algorithm>

#include "runtimes/core/pools.hpp"
#include "runtimes/core/scheduler.hpp"

namespace unpark::detail {

void Scheduler::shut_down() {
    if (current.worker != nullptr && &current.worker->scheduler == this) {
        throw_usage_error("a runtime cannot be shut down or destroyed from inside itself");
    }
    if (stopping_.exchange(true) || workers.empty()) return;

    if (options.own_threads) {
        all_workers_.emplace(static_cast<std::ptrdiff_t>(threads_.size()));
        const auto stop = [](Message&, Worker& worker) {
            worker.stage = Worker::Stage::stopping;
            worker.stay_awake();
        };
        std::vector<Message> notices(threads_.size(), {nullptr, stop});
        for (std::size_t i = 0; i < notices.size(); ++i) workers[i]->post(notices[i]);
        for (std::thread& thread : threads_) thread.join();
    } else {
        all_workers_.emplace(1);
        Worker& worker = *workers.front();
        const Worker::Entered entered(worker);
        if (claimed_by_.load() != thread_number()) worker.driver->enter();
        worker.stage = Worker::Stage::stopping;
        wind_down(worker);
    }
    pool.stop();
    if (current.worker == nullptr) close_pools();
}

void Scheduler::wind_down(Worker& worker) {
    all_workers_->arrive_and_wait();
    {
        const std::vector<TaskHeader*> left = worker.drain();
        const std::lock_guard lock(remains_mutex_);
        remains_.insert(remains_.end(), left.begin(), left.end());
    }
    all_workers_->arrive_and_wait();
    if (worker.index == 0) {
        std::ranges::stable_sort(remains_, std::greater(), &TaskHeader::generation);
        for (TaskHeader* task : std::exchange(remains_, {})) discard(*task);
    }
    all_workers_->arrive_and_wait();
    worker.close();
}

std::vector<TaskHeader*> Worker::drain() {
    run_hooks(Phase::shutdown);
    read_mail();
    std::vector<TaskHeader*> tasks;
    for (TaskHeader& task : roster_) tasks.push_back(&task);
    for (TaskHeader* task : tasks) {
        if (task->parked_on.load(std::memory_order_relaxed) == this)
            task->wait->interrupt(Interruption::shutdown);
    }
    while (parked_ != 0) {
        // Not poll(): timers no longer run, so one that is due would keep it from sleeping.
        if (inbox_.try_park()) sleep(never);
        read_mail();
    }

    tasks.clear();
    roster_.clear();
    pinned_.append(deferred_);
    while (TaskHeader* task = pinned_.pop()) tasks.push_back(task);
    while (TaskHeader* task = queue_.pop_deepest()) tasks.push_back(task);
    while (TaskHeader* task = offered.pop()) tasks.push_back(task);
    stage = Stage::stopped;
    return tasks;
}

void Worker::close() {
    do {
        read_mail();
        while (closes_ended != closes_started) {
            driver->wait(never);
            driver->dispatch();
        }
    } while (!inbox_.close());
    driver.reset();
}

}  // namespace unpark::detail
