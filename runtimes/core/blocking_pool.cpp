#include "runtimes/core/blocking_pool.hpp"

#include <pthread.h>

#include "runtimes/core/scheduler.hpp"

namespace unpark::detail {

bool Job::start(TaskHeader& task) {
    task_ = &task;
    ran_ = false;
    current.worker->scheduler.pool.submit(*this, task);
    return false;
}

void Job::interrupt(Interruption /*why*/) {
    if (current.worker->scheduler.pool.withdraw(*this)) resume(*task_);
}

BlockingPool::BlockingPool(std::size_t most_threads) : most_threads_(most_threads) {
    ::sem_init(&calls_, 0, 0);
    ::sched_getaffinity(0, sizeof cpus_, &cpus_);
}

void BlockingPool::submit(Job& job, TaskHeader& task) {
    std::unique_lock lock(mutex_);
    const bool has_to_wake = call_a_thread();
    park(task, job);
    queue_.push_back(job);
    lock.unlock();
    if (has_to_wake) ::sem_post(&calls_);
}

/// Under the lock. Sees to it that a thread is on its way to the queue, if one can be had. True if the caller
/// has to wake it.
bool BlockingPool::call_a_thread() {
    if (is_one_coming_) return false;
    if (asleep_ != 0) {
        --asleep_;
        return is_one_coming_ = true;
    }
    if (threads_.size() == most_threads_) return false;
    try {
        threads_.emplace_back([this] { work(); });
        is_one_coming_ = true;
    } catch (const std::system_error&) {
        if (threads_.empty()) throw;
    }
    return false;
}

bool BlockingPool::withdraw(Job& job) {
    const std::lock_guard lock(mutex_);
    if (!job.is_linked()) return false;
    queue_.erase(queue_.iterator_to(job));
    return true;
}

void BlockingPool::stop() {
    stopping_ = true;
    for (std::size_t i = 0; i < threads_.size(); ++i) ::sem_post(&calls_);
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
}

/// The oldest job. Without one, the thread counts as asleep.
Job* BlockingPool::next_job(bool was_called) {
    std::unique_lock lock(mutex_);
    if (was_called) is_one_coming_ = false;
    if (queue_.empty()) {
        ++asleep_;
        return nullptr;
    }
    Job& job = queue_.front();
    queue_.pop_front();
    const bool has_to_wake = !queue_.empty() && call_a_thread();
    lock.unlock();
    if (has_to_wake) ::sem_post(&calls_);
    return &job;
}

void BlockingPool::work() {
    ::pthread_setname_np(::pthread_self(), "unpark-pool");
    ::sched_setaffinity(0, sizeof cpus_, &cpus_);
    while (!stopping_) {
        for (Job* job = next_job(true); job != nullptr;) {
            job->run();
            job->ran_ = true;
            TaskHeader& task = *job->task_;
            // Before the task can submit again, or each job might start another thread.
            job = next_job(false);
            resume(task, WakeCause::pool);
        }
        while (::sem_wait(&calls_) != 0) {
        }
    }
}

}  // namespace unpark::detail
