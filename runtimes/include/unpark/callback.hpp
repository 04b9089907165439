#pragma once

#include <concepts>
#include <memory>
#include <utility>

#include "unpark/blocking.hpp"
#include "unpark/runtime.hpp"

/// The event loop as libuv shows it. One turn runs these phases in order: timers, pending, idle, prepare,
/// poll, check, close. Tasks run on the same loop, in the pending phase.
namespace unpark::callback {

/// Any `void()` callable, even one that cannot be copied. What it throws goes to set_unjoined_handler()'s
/// handler, and the loop goes on.
class Function {
public:
    Function() = default;
    template <std::invocable Callable>
        requires(!std::same_as<Callable, Function>)
    Function(Callable callable)  // NOLINT(*-explicit-*): a lambda should convert.
        : callable_(new Callable(std::move(callable)),
                    [](void* held) { delete static_cast<Callable*>(held); }),
          call_([](void* held) { (*static_cast<Callable*>(held))(); }) {}

    explicit operator bool() const { return callable_ != nullptr; }
    void operator()() const { call_(callable_.get()); }

private:
    std::unique_ptr<void, void (*)(void*)> callable_{nullptr, nullptr};
    void (*call_)(void*) = nullptr;
};

class Registration;

/// Refers to a callback that a Loop will call. Dropping it leaves the callback active. Its methods are for
/// the loop's thread, and throw UsageError on another. After shutdown they do nothing, on any thread.
class Watcher {
public:
    Watcher() = default;
    explicit Watcher(std::shared_ptr<Registration> registration) : registration_(std::move(registration)) {}

    /// The callback is not called again. `on_closed` runs in the next close phase.
    void close(Function on_closed = {}) const;
    /// Lets Runtime::run() return although this is active.
    void unref() const;
    /// Undoes unref(). Neither is counted.
    void ref() const;
    /// False once it is closed, or has made its only call. From any thread.
    [[nodiscard]] bool is_active() const;

protected:
    std::shared_ptr<Registration> registration_;
};

class Timer : public Watcher {
public:
    using Watcher::Watcher;
    /// Counts the delay again from now, if it is active. A timeout is, during its own callback.
    void restart() const;
};

class Async : public Watcher {
public:
    using Watcher::Watcher;
    /// From any thread, but not from a signal handler. The callback then runs at least once, and sees what
    /// was written before; sends that come before it starts count as one.
    void send() const;
};

/// One worker's loop. Its callbacks run on that worker's thread, never inside the call that adds them, and
/// within a phase in the order of adding. Shutdown destroys those that are left without calling them.
class Loop : private Handle {
public:
    /// Of a `current_thread` runtime, for the thread that runs it.
    explicit Loop(const Handle& runtime);
    /// Of the worker that runs the caller, to which it pins a calling task. Throws UsageError outside one.
    static Loop current();

    /// Once, in the timers phase, never early.
    Timer timeout(Duration delay, Function callback) const;
    /// Every period, counted from each call. Throws UsageError unless the period is positive.
    Timer interval(Duration period, Function callback) const;
    /// In every turn, and keeps the loop from sleeping.
    Watcher idle(Function callback) const;
    /// In every turn, just before the poll.
    Watcher prepare(Function callback) const;
    /// In every turn, just after the poll.
    Watcher check(Function callback) const;
    /// Once, in the next check phase, before which the loop does not sleep.
    Watcher immediate(Function callback) const;
    /// In the pending phase after an Async::send().
    Async async(Function callback) const;

    /// Awaits `awaitable` in a task on this loop, and calls `done` with its value, or with nothing for void.
    /// If it throws, `done` is not called and the join handle has the exception. From any thread.
    template <Awaitable A, class Done>
    JoinHandle<> when_done(A&& awaitable, Done done) const {
        return spawn_on(index(), then(to_task(std::forward<A>(awaitable)), std::move(done)));
    }
    /// Calls `work` on the blocking pool, and then `done` with its result, in the pending phase.
    template <class Work, class Done>
    JoinHandle<> queue_work(Work work, Done done) const {
        return when_done(detail::run_job(std::move(work)), std::move(done));
    }

private:
    friend Registration;
    Loop(Handle runtime, detail::Worker& worker) : Handle(std::move(runtime)), worker_(&worker) {}
    [[nodiscard]] std::size_t index() const;
    void check_thread() const;

    template <class T, class Done>
    static Task<> then(Task<T> task, Done done) {
        if constexpr (std::is_void_v<T>) {
            co_await task;
            done();
        } else {
            auto value = co_await task;
            done(std::move(value));
        }
    }

    detail::Worker* worker_;
};

}  // namespace unpark::callback
