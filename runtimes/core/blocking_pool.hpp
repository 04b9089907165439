#pragma once

#include <sched.h>
#include <semaphore.h>

#include <boost/intrusive/list.hpp>
#include <mutex>
#include <thread>
#include <vector>

#include "unpark/blocking.hpp"

namespace unpark::detail {

/// A runtime's threads for work that blocks. They start on demand, up to a bound, and stay until shutdown:
/// retiring one would take a wakeup in an idle runtime.
///
/// One thread at a time is called to the queue, and calls the next if it leaves jobs there. So jobs that
/// block each get a thread, while a burst of short ones costs a few wakeups and not one each.
class BlockingPool {
public:
    explicit BlockingPool(std::size_t most_threads);
    BlockingPool(const BlockingPool&) = delete;
    BlockingPool& operator=(const BlockingPool&) = delete;
    ~BlockingPool() { ::sem_destroy(&calls_); }

    /// Parks the running task until the job has run. Throws if there is no thread and none can be started.
    void submit(Job& job, TaskHeader& task);
    /// True if the job had not begun, and now never will.
    bool withdraw(Job& job);
    /// Joins the threads. No job may be left.
    void stop();

private:
    bool call_a_thread();
    Job* next_job(bool was_called);
    void work();

    const std::size_t most_threads_;
    /// Of the thread that built the runtime, since a worker that starts a thread may be pinned.
    cpu_set_t cpus_{};
    std::mutex mutex_;
    /// A condition variable would cost a system call more for each job, and std::counting_semaphore spins.
    sem_t calls_{};
    boost::intrusive::list<Job> queue_;
    std::vector<std::thread> threads_;
    std::size_t asleep_ = 0;
    bool is_one_coming_ = false;
    std::atomic<bool> stopping_ = false;
};

}  // namespace unpark::detail
