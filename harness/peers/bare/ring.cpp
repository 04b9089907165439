#include "harness/peers/bare/ring.hpp"

#include <atomic>
#include <bit>
#include <cstdint>
#include <system_error>

namespace harness::peers {
namespace {

constexpr unsigned submission_entries = 1024;
constexpr unsigned completion_entries = 8192;

void check(int result, const char* what) {
    if (result < 0) throw std::system_error(-result, std::generic_category(), what);
}

}  // namespace

Ring::Ring(Tally& syscalls) : syscalls_(syscalls) {
    io_uring_params setup{};
    setup.flags = IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL |
                  IORING_SETUP_CQSIZE | IORING_SETUP_R_DISABLED;
    setup.cq_entries = completion_entries;
    check(io_uring_queue_init_params(submission_entries, &ring_, &setup), "io_uring_setup");
    owner_.reset(&ring_);

    io_uring_buf_reg buffers{};
    buffers.ring_addr = std::bit_cast<std::uintptr_t>(table_.get());
    buffers.ring_entries = buffer_count;
    buffers.bgid = buffer_group;
    check(io_uring_register_buf_ring(&ring_, &buffers, 0), "io_uring_register");
}

void Ring::claim() {
    // liburing 2.3 declares io_uring_enable_rings, but does not export it.
    check(io_uring_register(ring_.ring_fd, IORING_REGISTER_ENABLE_RINGS, nullptr, 0), "io_uring_register");
    for (unsigned id = 0; id < buffer_count; ++id) provide(id);
}

io_uring_sqe* Ring::entry() {
    while (io_uring_sq_space_left(&ring_) == 0) enter(0);
    return io_uring_get_sqe(&ring_);
}

Buffer Ring::take_buffer(const io_uring_cqe& completion) {
    const unsigned id = completion.flags >> IORING_CQE_BUFFER_SHIFT;
    Buffer filled = std::move(buffers_[id]);
    provide(id);
    return filled;
}

void Ring::enter(unsigned completions) {
    syscalls_.add();
    const int result = io_uring_submit_and_wait(&ring_, completions);
    if (result != -EINTR && result != -EAGAIN && result != -EBUSY) check(result, "io_uring_enter");
}

// Not through io_uring_buf_ring, whose flexible array some kernel headers misplace when compiled as C++.
void Ring::provide(unsigned id) {
    io_uring_buf& entry = table_->entries[provided_++ % buffer_count];
    entry.addr = std::bit_cast<std::uintptr_t>(buffers_[id].space().data());
    entry.len = buffer_bytes;
    entry.bid = id;
    auto& tail = table_->entries.front().resv;
    std::atomic_ref(tail).store(provided_, std::memory_order_release);  // The kernel loads it with acquire.
}

}  // namespace harness::peers
