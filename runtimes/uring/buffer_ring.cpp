#include "runtimes/uring/buffer_ring.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace unpark::detail {

Error BufferRing::open(Ring& ring, unsigned capacity) {
    const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    const std::size_t bytes = std::max(capacity * sizeof(io_uring_buf), page);
    shared_.reset(static_cast<io_uring_buf_ring*>(std::aligned_alloc(page, bytes)));
    if (!shared_) return errno_error(ENOMEM);
    std::memset(static_cast<void*>(shared_.get()), 0, bytes);
    capacity_ = capacity;
    return ring.register_buffers(shared_.get(), capacity, group);
}

void BufferRing::grow() {
    constexpr std::size_t fewest = 8;
    const std::size_t before = buffers_.size();
    buffers_.resize(std::min<std::size_t>(std::max(before * 2, fewest), capacity_));
    for (std::size_t id = before; id < buffers_.size(); ++id) provide(id);
}

Buffer::Lease BufferRing::take(std::uint32_t completion_flags, std::int32_t size) {
    const std::size_t id = completion_flags >> IORING_CQE_BUFFER_SHIFT;
    Buffer::Lease buffer = std::move(buffers_[id]);
    buffer->end = static_cast<std::uint32_t>(std::max(size, 0));
    provide(id);
    return buffer;
}

void BufferRing::provide(std::size_t id) {
    buffers_[id] = Buffer::acquire();
    // Not io_uring_buf_ring_add(): in C++, some versions of the header put `bufs` at the wrong offset.
    io_uring_buf& entry = reinterpret_cast<io_uring_buf*>(shared_.get())[shared_->tail & (capacity_ - 1)];
    entry.addr = reinterpret_cast<std::uintptr_t>(buffers_[id]->bytes);
    entry.len = Buffer::capacity;
    entry.bid = static_cast<std::uint16_t>(id);
    io_uring_buf_ring_advance(shared_.get(), 1);
}

}  // namespace unpark::detail
