#pragma once

#include <cstdint>

#include "unpark/detail/wait_list.hpp"

namespace unpark {

/// Wakes tasks from any thread, and carries no data. It must outlive its waiters.
class Notify {
    class Listen;
    struct Listening;

public:
    /// Awaiting it waits for a notify_one(), or for a notify_all() that comes after this call: so call it,
    /// check your condition, and only then await. A cancel throws Cancelled and passes a notify_one() on.
    Listening wait();
    /// Wakes the longest waiter. With none it is kept for the next wait; several are kept as one.
    void notify_one();
    /// Wakes every waiter, and keeps nothing.
    void notify_all();

private:
    detail::SpinLock lock_;
    bool kept_ = false;
    std::atomic<std::uint64_t> broadcasts_ = 0;  ///< Changed under the lock.
    detail::WaitList waiters_;
};

/// `granted` stands for a notify_one(), and `closed` for a notify_all().
class Notify::Listen final : public detail::Queued<Listen> {
public:
    Listen(Notify& notify, std::uint64_t broadcasts)
        : Queued(notify.lock_, notify.waiters_), notify_(notify), broadcasts_(broadcasts) {}
    ~Listen() {
        if (verdict() == detail::Verdict::granted) [[unlikely]]
            notify_.notify_one();
    }

    detail::Verdict attempt(detail::Critical& section);
    [[nodiscard]] bool was_cancelled() const;
    void finish();

private:
    Notify& notify_;
    std::uint64_t broadcasts_;
};

struct [[nodiscard]] Notify::Listening {
    [[nodiscard]] Listen make_wait() const { return {*notify, broadcasts}; }
    Notify* notify;
    std::uint64_t broadcasts;
};

inline Notify::Listening Notify::wait() { return {this, broadcasts_.load()}; }

}  // namespace unpark
