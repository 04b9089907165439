#pragma once

#include <atomic>
#include <barrier>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "runtimes/core/blocking_pool.hpp"
#include "runtimes/core/worker.hpp"
#include "unpark/runtime.hpp"

namespace unpark::detail {

/// What the workers of one runtime share. Handles and bound sockets keep it, and so the workers' inboxes,
/// alive after shutdown has destroyed the Drivers and joined the threads.
class Scheduler {
public:
    explicit Scheduler(Options settings) : options(std::move(settings)), pool(options.blocking_threads) {}

    [[nodiscard]] Instant now() const {
        return options.manual_clock ? manual_now.load(std::memory_order_relaxed) : Clock::now();
    }

    /// Throws UsageError if it was built without timers.
    void require_time() const {
        if (!options.time) throw_usage_error("timers are off in this runtime: see Builder::enable_time()");
    }

    /// The running task's home, or else the worker with the fewest sockets: in a tie, the current one.
    [[nodiscard]] Worker& home_for_sockets(const TaskHeader& task) const;

    /// Starts a thread for each worker, if the runtime has its own.
    Error start_threads();
    /// Ties a `current_thread` runtime to the calling thread, and gives its worker.
    Worker& claim_thread();
    void shut_down();
    [[nodiscard]] bool is_shutting_down() const { return stopping_.load(std::memory_order_acquire); }

    Options options;
    Error fallback_reason;
    std::vector<std::unique_ptr<Worker>> workers;
    BlockingPool pool;
    std::atomic<Instant> manual_now = Clock::now();
    std::atomic<std::size_t> next_worker = 0;  ///< Spreads the tasks that come from outside.
    Idlers idlers;

private:
    friend void intrusive_ptr_add_ref(Scheduler* scheduler) noexcept;
    friend void intrusive_ptr_release(Scheduler* scheduler) noexcept;

    /// Above zero, and unlike a std::thread::id never given to a later thread.
    static std::uint64_t thread_number();
    void begin_work(Worker& worker);
    void work(Worker& worker);
    void wind_down(Worker& worker);

    std::atomic<std::size_t> references_ = 0;
    std::atomic<bool> stopping_ = false;
    std::atomic<std::uint64_t> claimed_by_ = 0;  ///< A thread_number().
    std::vector<std::thread> threads_;
    std::optional<std::barrier<>> all_workers_;
    std::mutex remains_mutex_;
    std::vector<TaskHeader*> remains_;
};

}  // namespace unpark::detail
