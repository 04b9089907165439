#include "harness/servers/listen.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstddef>
#include <limits>
#include <memory>
#include <stdexcept>

#include "harness/servers/socket_address.hpp"

namespace harness {
namespace {

/// The kernel lowers this to net.core.somaxconn.
constexpr int backlog = std::numeric_limits<int>::max();
/// One socket queues the datagrams of every client. The kernel lowers this to net.core.rmem_max.
constexpr int datagram_queue_bytes = 4 << 20;

void set_option(const Descriptor& socket, int level, int option, int value) {
    checked(::setsockopt(socket.get(), level, option, &value, sizeof value), "setsockopt");
}

std::string join(const std::string& host, std::uint16_t port) {
    return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                               : fmt::format("[{}]:{}", host, port);
}

Listener listen_unix(const std::string& path) {
    constexpr std::size_t path_offset = offsetof(sockaddr_un, sun_path);
    const std::string failure = fmt::format("cannot listen on {}", path);
    constexpr std::size_t longest_path = sizeof(sockaddr_un) - path_offset - 1;
    if (path.size() > longest_path)
        throw std::runtime_error(fmt::format("{}: the limit is {} bytes", failure, longest_path));
    SocketAddress address;
    sockaddr_un& local = *address.get<sockaddr_un>();
    local.sun_family = AF_UNIX;
    path.copy(std::data(local.sun_path), path.size());
    if (path.starts_with('@')) local.sun_path[0] = '\0';

    Descriptor socket(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), failure.c_str()));
    // Given no name at all, the kernel picks a free abstract one.
    checked(::bind(socket.get(), address.get(), path_offset + path.size()), failure.c_str());
    checked(::listen(socket.get(), backlog), failure.c_str());
    if (!path.empty()) return {std::move(socket), path};

    checked(::getsockname(socket.get(), address.get(), &address.length), "getsockname");
    return {std::move(socket), "@" + std::string(&local.sun_path[1], address.length - path_offset - 1)};
}

Listener describe(Descriptor socket) {
    auto address = SocketAddress::of(socket);
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> service{};
    const int error = ::getnameinfo(address.get(), address.length, host.data(), host.size(), service.data(),
                                    service.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    if (error != 0) throw std::runtime_error(fmt::format("getnameinfo: {}", ::gai_strerror(error)));
    const auto port = static_cast<std::uint16_t>(std::stoi(service.data()));
    return {std::move(socket), join(host.data(), port), port};
}

Listener listen_internet(int type, const std::string& host, std::uint16_t port) {
    const std::string failure = fmt::format("cannot listen on {}", join(host, port));
    addrinfo hints{};
    hints.ai_socktype = type;
    addrinfo* found = nullptr;
    const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
    if (error != 0) throw std::runtime_error(fmt::format("{}: {}", failure, ::gai_strerror(error)));
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);

    Descriptor socket(checked(::socket(found->ai_family, type | SOCK_CLOEXEC, 0), failure.c_str()));
    if (type == SOCK_STREAM) {
        set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
        set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
    } else {
        set_option(socket, SOL_SOCKET, SO_RCVBUF, datagram_queue_bytes);
    }
    checked(::bind(socket.get(), found->ai_addr, found->ai_addrlen), failure.c_str());
    if (type == SOCK_STREAM) checked(::listen(socket.get(), backlog), failure.c_str());
    return describe(std::move(socket));
}

}  // namespace

Listener listen_on(Transport transport, const std::string& address, std::uint16_t port) {
    if (transport == Transport::unix_socket) return listen_unix(address);
    return listen_internet(transport == Transport::udp ? SOCK_DGRAM : SOCK_STREAM,
                           address.empty() ? loopback : address, port);
}

}  // namespace harness
