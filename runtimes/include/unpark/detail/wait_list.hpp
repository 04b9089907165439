#pragma once

#include <atomic>
#include <boost/intrusive/list.hpp>
#include <cstdint>

#include "unpark/parker.hpp"
#include "unpark/task.hpp"

// What channels, semaphores and notifications share. Each keeps its state and its lists of waiters under one
// SpinLock.
//
// - A waiter is in a list exactly while its verdict is `queued`.
// - Whoever takes it out gives it its verdict, along with what it waited for, and owes it one wake. So a
//   woken waiter never competes again, and an interruption that comes second changes nothing.
// - Wakes may cost a system call, so they are made after the lock is released.

namespace unpark::detail {

/// For sections of a few instructions. Uncontended, it costs one locked instruction; a std::mutex costs two.
class SpinLock {
public:
    void lock() noexcept {
        if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]]
            lock_contended();
    }
    void unlock() noexcept { held_.store(false, std::memory_order_release); }

private:
    void lock_contended() noexcept;

    std::atomic<bool> held_ = false;
};

enum class Verdict : std::uint8_t { none, queued, granted, closed, interrupted };

class Critical;
class Waiter;
using WaitList = boost::intrusive::list<Waiter, boost::intrusive::constant_time_size<false>>;

/// A task or a thread that waits its turn. It lives in the frame or on the stack of the one that waits.
class Waiter
    : public Wait,
      public boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
public:
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;

protected:
    Waiter(SpinLock& lock, WaitList& list) : lock_(lock), list_(list) {}
    ~Waiter() = default;

    [[nodiscard]] Verdict verdict() const { return verdict_.load(std::memory_order_relaxed); }
    void set(Verdict verdict) { verdict_.store(verdict, std::memory_order_relaxed); }
    /// Why it was not granted.
    [[nodiscard]] Error error() const;
    /// Runs under the lock when an interruption has taken this waiter out of its list.
    virtual void on_leave(Critical& /*section*/) {}

private:
    friend class Critical;
    template <class>
    friend class Queued;

    void interrupt(Interruption why) final;
    void enqueue() {
        set(Verdict::queued);
        list_.push_back(*this);
    }
    void wake() {
        if (task_ != nullptr) return resume(*task_);
        Waker(thread_->waker()).wake();  // By a copy, as the thread may be gone before the wake returns.
    }

    SpinLock& lock_;
    WaitList& list_;
    TaskHeader* task_ = nullptr;
    Parker* thread_ = nullptr;
    Waiter* next_to_wake_ = nullptr;
    std::atomic<Verdict> verdict_ = Verdict::none;
};

/// Holds a lock. Once it has let go, it wakes the waiters that were dismissed meanwhile, in order.
class Critical {
public:
    explicit Critical(SpinLock& lock) : lock_(lock) { lock_.lock(); }
    Critical(const Critical&) = delete;
    Critical& operator=(const Critical&) = delete;
    ~Critical() {
        lock_.unlock();
        while (first_ != nullptr) std::exchange(first_, first_->next_to_wake_)->wake();
    }

    void dismiss(Waiter& waiter, Verdict verdict) {
        waiter.list_.erase(WaitList::s_iterator_to(waiter));
        waiter.set(verdict);
        (first_ == nullptr ? first_ : last_->next_to_wake_) = &waiter;
        last_ = &waiter;
    }
    void dismiss_all(WaitList& list, Verdict verdict) {
        while (!list.empty()) dismiss(list.front(), verdict);
    }

private:
    SpinLock& lock_;
    Waiter* first_ = nullptr;
    Waiter* last_ = nullptr;
};

/// The three ways to wait. `Derived` has `Verdict attempt(Critical&)`, which gives `none` if it has to wait,
/// and `finish()`, which gives the result.
template <class Derived>
class Queued : public Waiter {
public:
    /// In a task.
    [[gnu::always_inline]] bool start(TaskHeader& task) {
        Critical section(lock_);
        if (settle(section)) return true;
        task_ = &task;
        park(task, *this);
        enqueue();
        return false;
    }

    /// Not at all.
    bool try_now() {
        Critical section(lock_);
        return settle(section);
    }

    /// On a thread outside every runtime.
    auto block() {
        if (current.worker != nullptr)
            throw_usage_error("a blocking call would stall a worker: use co_await");
        if (!try_now()) sleep();
        return derived().finish();
    }

private:
    friend Derived;
    Queued(SpinLock& lock, WaitList& list) : Waiter(lock, list) {}
    ~Queued() = default;

    Derived& derived() { return static_cast<Derived&>(*this); }
    bool settle(Critical& section) {
        const Verdict outcome = derived().attempt(section);
        set(outcome);
        return outcome != Verdict::none;
    }
    void sleep() {
        Parker parker;
        {
            Critical section(lock_);
            if (settle(section)) return;
            thread_ = &parker;
            enqueue();
        }
        parker.park();
        thread_ = nullptr;
    }
};

/// What a method returns to be awaited. It can be moved into a combinator, which a Waiter cannot.
template <class W, class Source>
struct [[nodiscard]] WaitOn {
    W make_wait() const { return W(*source); }
    Source* source;
};

}  // namespace unpark::detail
