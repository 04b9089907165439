#include "runtimes/uring/prepare.hpp"

#include "runtimes/core/system_call.hpp"

namespace unpark::detail {

void prepare_single_shot(io_uring_sqe& entry, Operation& operation) {
    using Kind = Operation::Kind;
    const int descriptor = operation.descriptor;
    void* data = operation.data;
    const auto* path = static_cast<const char*>(data);
    const auto flags = static_cast<int>(operation.size);
    const std::size_t size = operation.target == DescriptorKind::datagram
                                 ? std::min<std::size_t>(operation.size, INT32_MAX)
                                 : sys::transfer_size(operation.size);
    switch (operation.kind) {
    case Kind::accept:
        return io_uring_prep_accept(&entry, descriptor, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    case Kind::read:
        return io_uring_prep_recv(&entry, descriptor, data, size, 0);
    case Kind::receive:
        return io_uring_prep_recv(&entry, descriptor, operation.buffer->bytes, Buffer::capacity, 0);
    case Kind::receive_message:
        return io_uring_prep_recvmsg(&entry, descriptor, static_cast<msghdr*>(data), MSG_TRUNC);
    case Kind::connect:
        return io_uring_prep_connect(&entry, descriptor, static_cast<sockaddr*>(data), operation.size);
    case Kind::write:
        return io_uring_prep_send(&entry, descriptor, data, size, MSG_NOSIGNAL);
    case Kind::write_message:
        return io_uring_prep_sendmsg(&entry, descriptor, static_cast<msghdr*>(data), MSG_NOSIGNAL);
    case Kind::close:
        return io_uring_prep_close(&entry, descriptor);
    case Kind::file_open:
        return io_uring_prep_openat(&entry, AT_FDCWD, path, flags, operation.offset);
    case Kind::file_read:
        return io_uring_prep_read(&entry, descriptor, data, size, operation.offset);
    case Kind::file_write:
        return io_uring_prep_write(&entry, descriptor, data, size, operation.offset);
    case Kind::file_sync:
        return io_uring_prep_fsync(&entry, descriptor, 0);
    case Kind::file_stat:
        return io_uring_prep_statx(&entry, descriptor, path, flags, STATX_BASIC_STATS,
                                   static_cast<struct statx*>(operation.extra));
    case Kind::file_rename:
        return io_uring_prep_rename(&entry, path, static_cast<const char*>(operation.extra));
    case Kind::file_remove:
        return io_uring_prep_unlink(&entry, path, flags);
    }
}

}  // namespace unpark::detail
