#pragma once

// The calls of Operation::attempt() that every request on a connection makes. They are inline for the
// reactor, which has to make them without a frame in between: see enter_kernel().

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>

#include "runtimes/core/system_call.hpp"
#include "runtimes/io/enter_kernel.hpp"
#include "unpark/operation.hpp"

namespace unpark::detail {

/// recvfrom(2) or sendto(2). Unlike the C library's, it is no cancellation point.
template <class Length = long>
[[gnu::always_inline]] inline std::int64_t transfer(std::string_view name, long number, long socket,
                                                    void* data, std::size_t size, long flags,
                                                    void* address = nullptr, Length address_length = {}) {
    return sys::call(name, [&] {
        return enter_kernel(number, socket, std::bit_cast<long>(data), static_cast<long>(size), flags,
                            std::bit_cast<long>(address), std::bit_cast<long>(address_length));
    });
}

inline std::int64_t send_bytes(const Operation& operation, std::size_t size) {
    return transfer("send", SYS_sendto, operation.descriptor, operation.data, size, MSG_NOSIGNAL);
}

inline std::int64_t read_into(const Operation& operation, void* data, std::size_t size) {
    size = sys::transfer_size(size);
    if (operation.target == DescriptorKind::pipe) [[unlikely]]
        return sys::call("read", ::read, operation.descriptor, data, size);
    return transfer("recv", SYS_recvfrom, operation.descriptor, data, size, 0);
}

/// Once there is a result: marks the bytes in a receive's buffer, or gives the buffer back if there are none.
inline void settle_buffer(Operation& operation) {
    if (operation.buffer && operation.result > 0) {
        operation.buffer->end = static_cast<std::uint32_t>(operation.result);
    } else {
        operation.buffer.reset();
    }
}

inline void receive(Operation& operation) {
    operation.buffer = Buffer::acquire();
    operation.result = read_into(operation, operation.buffer->bytes, Buffer::capacity);
    settle_buffer(operation);
}

/// The same as `operation.attempt()`.
[[gnu::always_inline]] inline bool attempt_inline(Operation& operation) {
    if (operation.kind == Operation::Kind::receive) {
        receive(operation);
    } else if (operation.kind == Operation::Kind::read) {
        operation.result = read_into(operation, operation.data, operation.size);
    } else if (operation.kind == Operation::Kind::write && operation.target == DescriptorKind::stream) {
        operation.result = send_bytes(operation, sys::transfer_size(operation.size));
    } else {
        return operation.attempt();
    }
    return operation.result != -EAGAIN;
}

}  // namespace unpark::detail
