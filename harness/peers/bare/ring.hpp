#pragma once

#include <liburing.h>

#include <array>
#include <cstddef>
#include <memory>

#include "harness/servers/support.hpp"
#include "harness/workloads/session/buffer.hpp"

namespace harness::peers {

/// An io_uring for one thread, with buffers for the kernel to receive into. Needs Linux 6.1.
class Ring {
public:
    static constexpr int buffer_group = 0;

    /// Throws std::system_error where the kernel refuses. Counts each system call in `syscalls`.
    explicit Ring(Tally& syscalls);

    /// Makes the calling thread the only one that may use the ring.
    void claim();

    /// A free submission entry.
    io_uring_sqe* entry();

    /// Submits, waits for a completion, and passes all that there are to `handle`.
    template <class Handler>
    void turn(Handler handle) {
        enter(1);
        unsigned head = 0;
        unsigned count = 0;
        io_uring_cqe* completion = nullptr;
        io_uring_for_each_cqe(&ring_, head, completion) {
            handle(*completion);
            ++count;
        }
        io_uring_cq_advance(&ring_, count);
    }

    /// The buffer that a receive filled. The kernel gets another at once, so a connection that sits on its
    /// buffers starves no other.
    Buffer take_buffer(const io_uring_cqe& completion);

private:
    static constexpr unsigned buffer_count = 256;
    static constexpr std::size_t largest_page_bytes = 65536;
    struct alignas(largest_page_bytes) BufferTable {
        std::array<io_uring_buf, buffer_count> entries;
    };

    void enter(unsigned completions);
    void provide(unsigned id);

    Tally& syscalls_;
    std::array<Buffer, buffer_count> buffers_;
    std::unique_ptr<BufferTable> table_ = std::make_unique<BufferTable>();
    io_uring ring_{};
    std::unique_ptr<io_uring, void (*)(io_uring*)> owner_{nullptr, io_uring_queue_exit};
    unsigned short provided_ = 0;
};

}  // namespace harness::peers
