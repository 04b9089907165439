// The system call behind each kind of operation. The reactor, the pool and the fallbacks of the other Drivers
// all come here.

#include "unpark/operation.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "runtimes/io/transfer.hpp"

namespace unpark {
namespace {

namespace sys = detail::sys;
using detail::transfer;
using Kind = Operation::Kind;

/// A pipe has no MSG_NOSIGNAL, so SIGPIPE is blocked for the write, and taken back if the write raised it.
std::int64_t write_to_pipe(int descriptor, const iovec* pieces, std::size_t count) {
    sigset_t broken_pipe;
    sigset_t before;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    sys::call("sigmask", ::pthread_sigmask, SIG_BLOCK, &broken_pipe, &before);
    const std::int64_t result = sys::call("writev", ::writev, descriptor, pieces, static_cast<int>(count));
    if (result == -EPIPE) {
        const timespec no_wait{};
        sys::call("sigtimedwait", ::sigtimedwait, &broken_pipe, nullptr, &no_wait);
    }
    sys::call("sigmask", ::pthread_sigmask, SIG_SETMASK, &before, nullptr);
    return result;
}

std::int64_t write(const Operation& operation) {
    const bool is_whole = operation.target == DescriptorKind::datagram;
    const iovec piece{operation.data, is_whole ? operation.size : sys::transfer_size(operation.size)};
    if (operation.target == DescriptorKind::pipe) return write_to_pipe(operation.descriptor, &piece, 1);
    return detail::send_bytes(operation, piece.iov_len);
}

// A datagram has one piece, so it skips the copying of a msghdr and its iovec into the kernel.

std::int64_t receive_datagram(int socket, msghdr& message) {
    return transfer("recvfrom", SYS_recvfrom, socket, message.msg_iov->iov_base, message.msg_iov->iov_len,
                    MSG_TRUNC, message.msg_name, &message.msg_namelen);
}

std::int64_t write_message(const Operation& operation, const msghdr& message) {
    if (operation.target == DescriptorKind::pipe) {
        return write_to_pipe(operation.descriptor, message.msg_iov, message.msg_iovlen);
    }
    if (operation.target == DescriptorKind::stream) {
        return sys::call("sendmsg", ::sendmsg, operation.descriptor, &message, MSG_NOSIGNAL);
    }
    return transfer("sendto", SYS_sendto, operation.descriptor, message.msg_iov->iov_base,
                    message.msg_iov->iov_len, MSG_NOSIGNAL, message.msg_name, long{message.msg_namelen});
}

std::int64_t call_on_file(const Operation& operation) {
    const int file = operation.descriptor;
    const auto* path = static_cast<const char*>(operation.data);
    const auto offset = static_cast<off_t>(operation.offset);
    const auto flags = static_cast<int>(operation.size);
    switch (operation.kind) {
    case Kind::file_open:
        return sys::call("open", ::open, path, flags, static_cast<mode_t>(operation.offset));
    case Kind::file_read:
        return sys::call("pread", ::pread, file, operation.data, sys::transfer_size(operation.size), offset);
    case Kind::file_write:
        return sys::call("pwrite", ::pwrite, file, operation.data, sys::transfer_size(operation.size),
                         offset);
    case Kind::file_sync:
        return sys::call("fsync", ::fsync, file);
    case Kind::file_stat:
        return sys::call("statx", ::statx, file, path, flags, STATX_BASIC_STATS,
                         static_cast<struct statx*>(operation.extra));
    case Kind::file_rename:
        return sys::call("rename", ::rename, path, static_cast<const char*>(operation.extra));
    default:
        return sys::call("unlinkat", ::unlinkat, AT_FDCWD, path, flags);
    }
}

}  // namespace

[[gnu::flatten]] bool Operation::attempt() {
    auto* message = static_cast<msghdr*>(data);
    switch (kind) {
    case Kind::accept:
        result = sys::call("accept", ::accept4, descriptor, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
        break;
    case Kind::read:
        result = detail::read_into(*this, data, size);
        break;
    case Kind::receive:
        detail::receive(*this);
        break;
    case Kind::receive_message:
        result = receive_datagram(descriptor, *message);
        break;
    case Kind::connect:
        // Asked again, connect(2) tells how the first call ended. EAGAIN is final here: it comes from a Unix
        // listener with a full backlog, and nothing can be polled for that.
        result = sys::call("connect", ::connect, descriptor, static_cast<const sockaddr*>(data),
                           static_cast<socklen_t>(size));
        if (result == -EISCONN) result = 0;
        return result != -EINPROGRESS && result != -EALREADY;
    case Kind::write:
        result = write(*this);
        break;
    case Kind::write_message:
        result = write_message(*this, *message);
        break;
    case Kind::close:
        result = sys::close(descriptor);
        return true;
    default:
        result = call_on_file(*this);
        return true;
    }
    return result != -EAGAIN;
}

}  // namespace unpark
