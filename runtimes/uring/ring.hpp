#pragma once

#include <liburing.h>

#include <cstdint>
#include <deque>

#include "runtimes/core/system_call.hpp"
#include "unpark/driver.hpp"

namespace unpark::detail {

/// An io_uring for one thread. The kernel finishes requests only while that thread waits here, which batches
/// them and never interrupts a task.
class Ring {
public:
    Ring() = default;
    Ring(const Ring&) = delete;
    Ring& operator=(const Ring&) = delete;
    ~Ring() { close(); }

    /// On any thread. The ring stays disabled until enable().
    Error open(unsigned entries);
    /// Gives the ring to the calling thread, for good.
    void enable();
    void close();
    [[nodiscard]] bool is_open() const { return is_open_; }
    Error register_buffers(io_uring_buf_ring* buffers, unsigned entries, std::uint16_t group);

    /// An entry to fill in, which goes to the kernel with the next wait(), in order.
    io_uring_sqe& prepare();
    /// Submits, and waits for a completion or the deadline, in one system call.
    void wait(Instant deadline);

    /// Calls `handle` with a copy of each completion that is there now. It may call prepare().
    template <class Handle>
    void for_each_completion(Handle&& handle) {
        for (unsigned left = io_uring_cq_ready(&ring_); left != 0; --left) {
            const io_uring_cqe& entry = ring_.cq.cqes[*ring_.cq.khead & ring_.cq.ring_mask];
            const Completion completion{entry.user_data, entry.res, entry.flags};
            io_uring_cq_advance(&ring_, 1);
            handle(completion);
        }
    }

    /// Calls `handle` with each entry that the kernel has not seen.
    template <class Handle>
    void for_each_unsubmitted(Handle&& handle) {
        for (unsigned at = *ring_.sq.khead; at != ring_.sq.sqe_tail; ++at) {
            handle(ring_.sq.sqes[at & ring_.sq.ring_mask]);
        }
        for (const io_uring_sqe& entry : backlog_) handle(entry);
    }

    /// Lets a test make a filled-in entry fail as the system call that it stands for would.
    void offer_to_faults(io_uring_sqe& entry) const {
        if (sys::faults.load(std::memory_order_relaxed) != nullptr) [[unlikely]]
            inject_error(entry);
    }

    struct Completion {
        std::uint64_t tag;
        std::int32_t result;
        std::uint32_t flags;
    };

private:
    void submit();
    void inject_error(io_uring_sqe& entry) const;

    io_uring ring_{};
    bool is_open_ = false;
    std::deque<io_uring_sqe> backlog_;  ///< Entries that came while the kernel would take none.
};

}  // namespace unpark::detail
