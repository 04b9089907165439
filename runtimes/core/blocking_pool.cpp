#include "runtimes/core/blocking_pool.hpp"

#include <pthread.h>

#include "runtimes/core/scheduler.hpp"

namespace unpark::detail {

bool Job::start(TaskHeader& task) {
    task_ = &task;
    ran_ = false;
    task.scheduler->pool.submit(*this, task);
    return false;
}

void Job::interrupt(Interruption /*why*/) {
    if (task_->scheduler->pool.withdraw(*this)) resume(*task_);
}

BlockingPool::BlockingPool(std::size_t most_threads) : most_threads_(most_threads) {
    ::sem_init(&tickets_, 0, 0);
    ::sched_getaffinity(0, sizeof cpus_, &cpus_);
}

void BlockingPool::submit(Job& job, TaskHeader& task) {
    {
        const std::lock_guard lock(mutex_);
        if (queue_.size() + running_ >= threads_.size() && threads_.size() < most_threads_) {
            try {
                threads_.emplace_back([this] { work(); });
            } catch (const std::system_error&) {
                if (threads_.empty()) throw;
            }
        }
        park(task, job);
        queue_.push_back(job);
    }
    ::sem_post(&tickets_);
}

bool BlockingPool::withdraw(Job& job) {
    const std::lock_guard lock(mutex_);
    if (!job.is_linked()) return false;
    queue_.erase(queue_.iterator_to(job));
    return true;
}

void BlockingPool::stop() {
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    for (std::size_t i = 0; i < threads_.size(); ++i) ::sem_post(&tickets_);
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
}

void BlockingPool::work() {
    ::pthread_setname_np(::pthread_self(), "unpark-pool");
    ::sched_setaffinity(0, sizeof cpus_, &cpus_);
    for (;;) {
        ::sem_wait(&tickets_);
        std::unique_lock lock(mutex_);
        if (stopping_) return;
        if (queue_.empty()) continue;  // The job was withdrawn, or a signal ended the wait.
        Job& job = queue_.front();
        queue_.pop_front();
        ++running_;
        lock.unlock();
        job.run();
        job.ran_ = true;
        // Counted as free before the task can submit again, or each job might start another thread.
        --running_;
        resume(*job.task_, WakeCause::pool);
    }
}

}  // namespace unpark::detail
