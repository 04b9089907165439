#pragma once

#include <cstddef>
#include <cstdint>

#include "unpark/chunk.hpp"

namespace unpark {

enum class DescriptorKind : std::uint8_t {
    stream,    ///< A stream socket.
    listener,  ///< A listening socket.
    datagram,  ///< A datagram socket.
    pipe,      ///< Anything else that can be polled: a pipe, a terminal, a signalfd.
    file,      ///< Never attached to a Driver.
};

/// One request to the kernel, in the shape of a completion. Its owner keeps it alive until it completes.
/// A Driver ignores the fields that its kind does not name.
struct Operation {
    enum class Kind : std::uint8_t {
        // The reading side of a descriptor.
        accept,           ///< The result is a descriptor, non-blocking and close-on-exec.
        read,             ///< Into `data`, up to `size`.
        receive,          ///< Into a pooled buffer, left in `buffer` if the result is positive.
        receive_message,  ///< `data` is a msghdr. The result is the datagram's whole length.
        // The writing side.
        connect,        ///< `data` is a sockaddr of `size` bytes.
        write,          ///< From `data`, up to `size`.
        write_message,  ///< `data` is a msghdr.
        /// Cancels both sides, forgets the descriptor and closes it. It cannot be cancelled.
        close,
        // Files.
        file_open,    ///< `data` is the path, `size` the flags and `offset` the mode.
        file_read,    ///< Into `data`, up to `size`, at `offset`.
        file_write,   ///< From `data`, up to `size`, at `offset`.
        file_sync,    ///< fsync.
        file_stat,    ///< `data` is the path, `size` the flags of statx, and `extra` a struct statx.
        file_rename,  ///< From the path in `data` to the path in `extra`.
        file_remove,  ///< `data` is the path, and `size` the flags of unlinkat.
    };

    [[nodiscard]] bool is_reading() const { return kind <= Kind::receive_message; }
    [[nodiscard]] bool is_on_file() const { return kind >= Kind::file_open; }

    /// Makes the system call. False if the descriptor was not ready; otherwise `result` is set.
    /// Operations on files block.
    bool attempt();

    Kind kind = Kind::read;
    DescriptorKind target = DescriptorKind::stream;
    std::uint16_t driver_flags = 0;  ///< For the Driver's own use, from start() to completion.
    int descriptor = -1;
    void* data = nullptr;
    std::size_t size = 0;
    std::uint64_t offset = 0;
    void* extra = nullptr;
    Buffer::Lease buffer;
    std::int64_t result = -1;   ///< A count or a descriptor, or minus errno.
    Operation* next = nullptr;  ///< For the Driver's own use, likewise.
    void (*complete)(Operation&) = nullptr;
};

}  // namespace unpark
