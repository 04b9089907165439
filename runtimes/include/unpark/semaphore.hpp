#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "unpark/detail/wait_list.hpp"

namespace unpark {

/// Counts permits, for tasks on any worker. Waiters are served in order of arrival, so a large request is not
/// starved by small ones. It must outlive its waiters and its Permits.
class Semaphore {
    class Acquire;
    struct Acquiring;

public:
    /// Holds permits, and gives them back when it is destroyed, on any thread.
    class [[nodiscard]] Permit {
    public:
        Permit(Permit&& other) noexcept
            : semaphore_(other.semaphore_), count_(std::exchange(other.count_, 0)) {}
        Permit& operator=(Permit other) noexcept {
            std::swap(semaphore_, other.semaphore_);
            std::swap(count_, other.count_);
            return *this;
        }
        ~Permit() { release(); }

        /// Gives them back now.
        void release() noexcept {
            if (count_ != 0) semaphore_->give_back(std::exchange(count_, 0));
        }
        /// Never gives them back.
        void forget() noexcept { count_ = 0; }

    private:
        friend Semaphore;
        Permit(Semaphore& semaphore, std::size_t count) : semaphore_(&semaphore), count_(count) {}

        Semaphore* semaphore_;
        std::size_t count_;
    };

    explicit Semaphore(std::size_t permits) : available_(permits) {}

    /// Awaiting it gives a Permit. A cancel throws Cancelled, and takes none.
    Acquiring acquire(std::size_t count = 1);
    /// Never waits, and never overtakes a waiter.
    [[nodiscard]] std::optional<Permit> try_acquire(std::size_t count = 1);
    /// Waits by blocking. For threads outside every runtime, and for the blocking pool.
    Permit blocking_acquire(std::size_t count = 1);
    /// Adds new permits, from any thread.
    void add(std::size_t count) { give_back(count); }
    [[nodiscard]] std::size_t available() const;

private:
    void give_back(std::size_t count) noexcept;
    void serve(detail::Critical& section);

    mutable detail::SpinLock lock_;
    std::size_t available_;
    detail::WaitList waiters_;
};

class Semaphore::Acquire final : public detail::Queued<Acquire> {
public:
    Acquire(Semaphore& semaphore, std::size_t count)
        : Queued(semaphore.lock_, semaphore.waiters_), semaphore_(semaphore), count_(count) {}
    ~Acquire() {
        if (count_ != 0 && verdict() == detail::Verdict::granted) [[unlikely]]
            semaphore_.give_back(count_);
    }

    detail::Verdict attempt(detail::Critical& /*section*/) {
        if (!semaphore_.waiters_.empty() || semaphore_.available_ < count_) return detail::Verdict::none;
        semaphore_.available_ -= count_;
        return detail::Verdict::granted;
    }
    [[nodiscard]] bool was_cancelled() const { return verdict() != detail::Verdict::granted; }
    Permit finish() {
        if (was_cancelled()) detail::throw_cancelled();
        return {semaphore_, std::exchange(count_, 0)};
    }

private:
    friend Semaphore;
    /// Those behind it may need fewer permits.
    void on_leave(detail::Critical& section) override { semaphore_.serve(section); }

    Semaphore& semaphore_;
    std::size_t count_;
};

struct [[nodiscard]] Semaphore::Acquiring {
    [[nodiscard]] Acquire make_wait() const { return {*semaphore, count}; }
    Semaphore* semaphore;
    std::size_t count;
};

inline Semaphore::Acquiring Semaphore::acquire(std::size_t count) { return {this, count}; }

/// A lock that may be held across a co_await, and released on any worker. It is fair and not recursive.
/// Where nothing is awaited under the lock, a std::mutex is faster.
class Mutex {
public:
    /// Unlocks when it is destroyed, or in release().
    using Guard = Semaphore::Permit;

    /// Awaiting it gives a Guard. A cancel throws Cancelled, and leaves the lock to the next waiter.
    auto lock() { return permit_.acquire(); }
    [[nodiscard]] std::optional<Guard> try_lock() { return permit_.try_acquire(); }
    /// For threads outside every runtime, and for the blocking pool.
    Guard blocking_lock() { return permit_.blocking_acquire(); }

private:
    Semaphore permit_{1};
};

}  // namespace unpark
