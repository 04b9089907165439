#pragma once

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "unpark/counters.hpp"
#include "unpark/driver.hpp"
#include "unpark/spawn.hpp"

namespace unpark {

class Recorder;

/// What a worker does when it has nothing to run. None of them wakes or spins while idle.
enum class WaitPolicy : std::uint8_t {
    balanced,    ///< Parks at once.
    latency,     ///< Spins briefly first, for as long as that pays. Costs CPU.
    efficiency,  ///< Under steady load, naps to gather events. Costs up to the latency budget.
};

enum class RunMode : std::uint8_t {
    until_done,  ///< Until no task and no referenced callback handle is left.
    once,        ///< One turn, which sleeps if there is nothing to do.
    no_wait,     ///< One turn, which never sleeps.
};

namespace detail {

class Scheduler;
void intrusive_ptr_add_ref(Scheduler* scheduler) noexcept;
void intrusive_ptr_release(Scheduler* scheduler) noexcept;
/// Half the size of a shared_ptr, and every socket has one.
using SchedulerRef = boost::intrusive_ptr<Scheduler>;

struct Options {
    bool own_threads = false;
    std::size_t workers = 1;
    std::string backend;
    DriverFactory driver;
    std::size_t blocking_threads = 64;
    bool io = true;
    bool time = true;
    bool manual_clock = false;
    WaitPolicy policy = WaitPolicy::balanced;
    Duration latency_budget = std::chrono::microseconds(500);
    Limits limits;
    std::function<void(std::size_t)> on_worker_start;
    std::shared_ptr<Recorder> recorder;
};

}  // namespace detail

/// Reaches a runtime from any thread. It may outlive the runtime.
class Handle {
public:
    /// Of the runtime that runs the caller. Throws UsageError outside one.
    static Handle current();

    /// Throws UsageError after shutdown.
    template <Awaitable A>
    JoinHandle<Output<A>> spawn(A&& awaitable, Where where = Where::current()) const {
        return detail::spawn_with(std::forward<A>(awaitable), where, [this](auto& task) { inject(task); });
    }
    /// The same, pinned to one worker, from 0 to workers() - 1.
    template <Awaitable A>
    JoinHandle<Output<A>> spawn_on(std::size_t worker, A&& awaitable, Where where = Where::current()) const {
        return detail::spawn_with(std::forward<A>(awaitable), where,
                                  [&](auto& task) { inject_at(worker, task); });
    }

    [[nodiscard]] std::size_t workers() const;
    /// The back end's name.
    [[nodiscard]] const std::string& backend() const;
    /// Why an automatic choice passed over io_uring, if it did.
    [[nodiscard]] Error fallback_reason() const;
    /// Of all workers, or of one. Asking wakes none.
    [[nodiscard]] Counters counters() const;
    [[nodiscard]] Counters counters(std::size_t worker) const;
    /// Moves a manual clock on. Throws UsageError if the clock is real.
    void advance(Duration time) const;

protected:
    explicit Handle(detail::SchedulerRef scheduler) : scheduler_(std::move(scheduler)) {}
    [[nodiscard]] detail::Scheduler& scheduler() const;
    void inject(detail::TaskHeader& task) const;

    detail::SchedulerRef scheduler_;

private:
    void inject_at(std::size_t worker, detail::TaskHeader& task) const;
};

/// Owns the workers, their Drivers and the blocking pool. Destroying it shuts it down.
///
/// A `current_thread` runtime runs only inside block_on() and run(), always on the thread that called them
/// first.
class Runtime : public Handle {
public:
    Runtime(Runtime&&) noexcept = default;
    Runtime& operator=(Runtime other) noexcept {
        scheduler_.swap(other.scheduler_);
        return *this;
    }
    ~Runtime();

    [[nodiscard]] Handle handle() const { return *this; }

    /// Runs a Task or any awaitable to its end, and gives its value or exception. Other tasks live on.
    template <Awaitable A>
    Output<A> block_on(A&& awaitable, Where where = Where::current()) {
        return detail::spawn_with(std::forward<A>(awaitable), where, [this](auto& task) { drive(task); })
            .get();
    }

    /// Turns a `current_thread` runtime's loop. True if there is work left.
    bool run(RunMode mode = RunMode::until_done);

    /// Interrupts every wait, waits for the kernel and the pool to let go, then destroys the tasks that are
    /// left without resuming them, children first. Not from one of its own tasks.
    void shutdown();

private:
    friend class Builder;
    explicit Runtime(detail::SchedulerRef scheduler) : Handle(std::move(scheduler)) {}
    void drive(detail::TaskHeader& task);
};

class Builder {
public:
    /// One worker, which is the thread that calls block_on() or run().
    static Builder current_thread() { return {}; }
    /// Worker threads that steal from each other; by default one for each allowed CPU.
    static Builder multi_thread();

    /// From 1 to 1,024; for multi_thread().
    Builder& workers(std::size_t count) { return set(options_.workers, count); }
    /// One of backend_names(). Without it: $UNPARK_BACKEND, else uring, else epoll.
    Builder& backend(std::string name) { return driver(std::move(name), nullptr); }
    /// A back end of your own.
    Builder& driver(std::string name, DriverFactory factory) {
        return set(options_.backend, std::move(name)).set(options_.driver, std::move(factory));
    }
    /// The most threads that the blocking pool starts.
    Builder& blocking_threads(std::size_t count) { return set(options_.blocking_threads, count); }
    /// Using a feature that is off throws UsageError.
    Builder& enable_io(bool on) { return set(options_.io, on); }
    Builder& enable_time(bool on) { return set(options_.time, on); }
    /// For tests: time stands still except in Handle::advance().
    Builder& manual_clock() { return set(options_.manual_clock, true); }
    Builder& wait_policy(WaitPolicy policy) { return set(options_.policy, policy); }
    /// The longest nap of WaitPolicy::efficiency, up to a second.
    Builder& latency_budget(Duration budget) { return set(options_.latency_budget, budget); }
    Builder& limits(Limits limits) { return set(options_.limits, limits); }
    /// Called with its number on each worker's thread before it runs anything, to pin or name it.
    Builder& on_worker_start(std::function<void(std::size_t)> hook) {
        return set(options_.on_worker_start, std::move(hook));
    }
    /// Records a timeline, at some cost in speed. See unpark/trace.hpp.
    Builder& trace(std::shared_ptr<Recorder> recorder) { return set(options_.recorder, std::move(recorder)); }

    /// A back end that was asked for by name is never replaced by another.
    [[nodiscard]] Result<Runtime> build() const;

private:
    Builder() = default;
    template <class T>
    Builder& set(T& option, T value) {
        option = std::move(value);
        return *this;
    }

    detail::Options options_;
};

/// Runs an awaitable on a new `current_thread` runtime: `int main() { return unpark::run(serve()); }`
template <Awaitable A>
Output<A> run(A&& awaitable) {
    return Builder::current_thread().build().value().block_on(std::forward<A>(awaitable));
}

/// The number of the worker that runs the caller. Throws UsageError outside a runtime.
std::size_t worker_index();

}  // namespace unpark
