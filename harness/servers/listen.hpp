#pragma once

#include <cstdint>
#include <string>

#include "harness/plan/params.hpp"
#include "harness/servers/descriptor.hpp"

namespace harness {

inline constexpr const char* loopback = "127.0.0.1";

/// A server's socket, and where to reach it.
struct Listener {
    Descriptor socket;       ///< Release it into ServerConfig::socket.
    std::string address;     ///< `127.0.0.1:7000`, `[::1]:7000`, a path or `@name`.
    std::uint16_t port = 0;  ///< 0 for a Unix socket.
};

/// Opens a server's socket. For TCP and UDP, `address` is a host name, a numeric address or empty for
/// loopback, and port 0 takes any free port. For a Unix socket it is a path, which the caller removes
/// afterwards, an abstract `@name`, or empty for any free abstract name. Throws with the address and cause.
///
/// Socket options are set here, and accepted sockets inherit them, so they are the same for every back end.
Listener listen_on(Transport transport, const std::string& address, std::uint16_t port);

}  // namespace harness
