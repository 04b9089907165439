#pragma once

#include <sys/socket.h>

#include "harness/servers/descriptor.hpp"

namespace harness {

/// An address of any family, in the form that system calls take and fill in.
struct SocketAddress {
    /// Where `socket` is bound.
    static SocketAddress of(const Descriptor& socket) {
        SocketAddress address;
        checked(::getsockname(socket.get(), address.get(), &address.length), "getsockname");
        return address;
    }

    template <class Family = sockaddr>
    Family* get() {
        return static_cast<Family*>(static_cast<void*>(&storage));
    }

    sockaddr_storage storage{};
    socklen_t length = sizeof storage;
};

}  // namespace harness
