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
class BlockingPool {
public:
    explicit BlockingPool(std::size_t most_threads);
    BlockingPool(const BlockingPool&) = delete;
    BlockingPool& operator=(const BlockingPool&) = delete;
    ~BlockingPool() { ::sem_destroy(&tickets_); }

    /// Parks the running task until the job has run. Throws if there is no thread and none can be started.
    void submit(Job& job, TaskHeader& task);
    /// True if the job had not begun, and now never will.
    bool withdraw(Job& job);
    /// Joins the threads. No job may be left.
    void stop();

private:
    void work();

    const std::size_t most_threads_;
    cpu_set_t cpus_{};  ///< Of the thread that built the runtime, since a worker that starts a thread may be
                        ///< pinned.
    std::mutex mutex_;
    /// One for each job, and one for each thread at the end. A condition variable would cost a system call
    /// more for each job, and std::counting_semaphore spins.
    sem_t tickets_{};
    boost::intrusive::list<Job> queue_;
    std::vector<std::thread> threads_;
    std::atomic<std::size_t> running_ = 0;
    bool stopping_ = false;
};

}  // namespace unpark::detail
