#include "runtimes/uring/ring.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "runtimes/core/system_call.hpp"

namespace unpark::detail {
namespace {

/// Multishot requests complete many times for each submission, and an overflow ends them.
constexpr unsigned completions_per_entry = 4;
constexpr unsigned most_completions = 65536;
/// The kernel adds the time to a wait's length without checking for overflow.
constexpr Duration longest_wait = Duration::max() / 2;

/// liburing returns minus errno.
template <class Call>
int counted(std::string_view name, Call&& call) {
    count_system_call();
    const int injected = sys::injected_error(name);
    return injected != 0 ? -injected : call();
}

Error explain(int result) {
    switch (-result) {
    case 0:
        return {};
    case EPERM:
    case EACCES:
        return Errc::uring_denied;
    case ENOSYS:
        return Errc::uring_missing;
    case ENOMEM:
        return Errc::uring_out_of_memory;
    case EINVAL:
        return Errc::uring_too_old;
    default:
        return sys::to_error(result);
    }
}

/// These pass: what was not submitted stays queued, and the loop comes back.
void check_enter(int result) {
    const bool passes =
        result == -ETIME || result == -EINTR || result == -EAGAIN || result == -EBUSY || result == -ENOMEM;
    if (result < 0 && !passes) sys::fatal("io_uring_enter", result);
}

std::string_view call_of(const io_uring_sqe& entry) {
    switch (entry.opcode) {
    case IORING_OP_ACCEPT:
        return "accept";
    case IORING_OP_RECV:
        return "recv";
    case IORING_OP_RECVMSG:
        return "recvmsg";
    case IORING_OP_SEND:
        return "send";
    case IORING_OP_SENDMSG:
        return "sendmsg";
    case IORING_OP_OPENAT:
        return "open";
    case IORING_OP_READ:
        return "pread";
    case IORING_OP_WRITE:
        return "pwrite";
    case IORING_OP_FSYNC:
        return "fsync";
    default:
        return "";
    }
}

}  // namespace

Error Ring::open(unsigned entries) {
    io_uring_params parameters{};
    // DEFER_TASKRUN, from Linux 6.1, is the newest feature in use, so a ring that opens has all the others.
    parameters.flags = IORING_SETUP_R_DISABLED | IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                       IORING_SETUP_SUBMIT_ALL | IORING_SETUP_CQSIZE;
    parameters.cq_entries = std::min(entries * completions_per_entry, most_completions);
    const int result =
        counted("io_uring_setup", [&] { return io_uring_queue_init_params(entries, &ring_, &parameters); });
    is_open_ = result == 0;
    return explain(result);
}

void Ring::enable() {
    // liburing 2.3 does not export io_uring_enable_rings().
    const std::int64_t result = sys::call("io_uring_enable", ::syscall, SYS_io_uring_register, ring_.ring_fd,
                                          IORING_REGISTER_ENABLE_RINGS, nullptr, 0);
    if (result < 0) sys::fatal("enabling io_uring", result);
}

void Ring::close() {
    if (std::exchange(is_open_, false)) io_uring_queue_exit(&ring_);
}

Error Ring::register_buffers(io_uring_buf_ring* buffers, unsigned entries, std::uint16_t group) {
    io_uring_buf_reg registration{};
    registration.ring_addr = reinterpret_cast<std::uintptr_t>(buffers);
    registration.ring_entries = entries;
    registration.bgid = group;
    return explain(
        counted("io_uring_register", [&] { return io_uring_register_buf_ring(&ring_, &registration, 0); }));
}

io_uring_sqe& Ring::prepare() {
    if (backlog_.empty()) {
        if (io_uring_sq_space_left(&ring_) == 0) submit();
        if (io_uring_sqe* entry = io_uring_get_sqe(&ring_)) return *entry = {};
    }
    return backlog_.emplace_back();
}

/// The entry becomes a message from the ring to itself, so the error comes as a real completion.
void Ring::inject_error(io_uring_sqe& entry) const {
    const int error = sys::injected_error(call_of(entry));
    if (error == 0) return;
    const std::uint64_t tag = std::exchange(entry, {}).user_data;
    io_uring_prep_msg_ring(&entry, ring_.ring_fd, static_cast<unsigned>(-error), tag, 0);
    entry.flags |= IOSQE_CQE_SKIP_SUCCESS;
}

void Ring::submit() {
    check_enter(counted("io_uring_enter", [&] { return io_uring_submit(&ring_); }));
}

void Ring::wait(Instant deadline) {
    for (; !backlog_.empty(); backlog_.pop_front()) {
        if (io_uring_sq_space_left(&ring_) == 0) submit();
        io_uring_sqe* entry = io_uring_get_sqe(&ring_);
        if (entry == nullptr) break;
        *entry = backlog_.front();
    }
    if (!backlog_.empty() || io_uring_cq_ready(&ring_) != 0) deadline = Driver::at_once;

    check_enter(counted("io_uring_enter", [&] {
        if (deadline == Driver::at_once) return io_uring_submit_and_get_events(&ring_);
        if (deadline == never) return io_uring_submit_and_wait(&ring_, 1);
        const timespec left =
            sys::to_timespec(std::clamp(deadline - Clock::now(), Duration::zero(), longest_wait));
        __kernel_timespec limit{left.tv_sec, left.tv_nsec};
        io_uring_cqe* first = nullptr;
        return io_uring_submit_and_wait_timeout(&ring_, &first, 1, &limit, nullptr);
    }));
}

}  // namespace unpark::detail
