#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "unpark/socket.hpp"

namespace unpark {

/// A TCP or Unix connection, or an end of a pipe. Writing to a closed peer is an error, never SIGPIPE.
class Stream : public Socket {
public:
    Stream() = default;

    /// TCP connections have TCP_NODELAY set.
    static Task<Result<Stream>> connect(Address address);
    /// Tries each address that resolve() gives, in turn.
    static Task<Result<Stream>> connect(std::string address);
    /// Two connected Unix sockets.
    static Result<std::pair<Stream, Stream>> pair();
    /// The reading and the writing end of a new pipe.
    static Result<std::pair<Stream, Stream>> pipe();
    /// Takes over a stream socket, pipe, terminal or the like, even on failure, and makes it non-blocking.
    static Result<Stream> adopt(int descriptor);

    /// Waits for bytes without holding a buffer. An empty Chunk is the end of the stream.
    detail::Io<Result<Chunk>> receive();
    /// Reads at least one byte into `buffer`, which must not be empty. Zero is the end of the stream.
    detail::Io<Result<std::size_t>> read(std::span<std::byte> buffer);

    /// Writes what fits, and gives the count.
    detail::Io<Result<std::size_t>> write(std::span<const std::byte> bytes);
    /// Writes everything, with no other write in between. After an error or a cancel it tells how far it got.
    detail::Io<Transfer> write_all(std::span<const std::byte> bytes);
    detail::Io<Transfer> write_all(std::string_view text) {
        return write_all(std::as_bytes(std::span(text)));
    }
    /// The same for several pieces, in as few system calls as possible.
    Task<Transfer> write_vectored(std::span<const std::span<const std::byte>> pieces);

    /// Tells the peer that nothing more will be written. Reading goes on.
    Result<> shutdown() const;

private:
    friend class Listener;
    Stream(int descriptor, DescriptorKind kind) : Socket(descriptor, kind) {}
};

/// A listening TCP or Unix socket.
class Listener : public Socket {
public:
    Listener() = default;

    /// Port 0 takes a free port. TCP has SO_REUSEADDR set, and its connections TCP_NODELAY. The file of a
    /// Unix socket is neither replaced nor removed.
    static Result<Listener> bind(const Address& address, int backlog = SOMAXCONN);
    static Result<Listener> bind(std::string_view address, int backlog = SOMAXCONN);
    /// Takes over a listening socket, even on failure, and makes it non-blocking.
    static Result<Listener> adopt(int descriptor);

    /// Skips connections that died in the queue. Out of descriptors or memory, it pauses and tries again.
    Task<Result<Stream>> accept();

private:
    explicit Listener(int descriptor) : Socket(descriptor, DescriptorKind::listener) {}
};

}  // namespace unpark
