#pragma once

#include <span>

#include "unpark/address.hpp"
#include "unpark/detail/request.hpp"

namespace unpark {

/// What streams, listeners and datagram sockets share. Destroying one closes it, from any thread.
///
/// It binds to a worker at its first operation, and pins the task that made it there. Tasks on other workers
/// may use it too, at the cost of a message each way. It takes one read at a time; writes take turns, in
/// order. An interrupted operation gives `operation_canceled`, or its real result if that came first.
class Socket {
public:
    /// Ends the operations in progress with `operation_canceled`, and waits until the descriptor is closed.
    detail::Close close();

    /// The descriptor, for options and queries only; -1 after close().
    [[nodiscard]] int native_handle() const;
    [[nodiscard]] Result<Address> local_address() const;
    [[nodiscard]] Result<Address> peer_address() const;
    /// An option of setsockopt(2): an integer, or the bytes of a struct such as `linger`.
    Result<> set_option(int level, int name, int value) const;
    Result<> set_option(int level, int name, std::span<const std::byte> value) const;
    [[nodiscard]] Result<int> option(int level, int name) const;

protected:
    Socket() = default;
    /// Takes over a non-blocking descriptor.
    Socket(int descriptor, DescriptorKind kind);
    [[nodiscard]] std::unique_ptr<detail::Request> request(Operation::Kind kind, const void* data = nullptr,
                                                           std::size_t size = 0) const;

private:
    detail::OwnedDescriptor descriptor_;
};

}  // namespace unpark
