#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "unpark/socket.hpp"

namespace unpark {

struct Datagram {
    std::size_t size = 0;    ///< Bytes stored. Zero is an empty datagram, not an end.
    bool truncated = false;  ///< The buffer was too small, and the rest is lost.
    Address sender;
};

/// A UDP socket, or a Unix datagram socket.
class UdpSocket : public Socket {
public:
    UdpSocket() = default;

    static Result<UdpSocket> bind(const Address& address);
    static Result<UdpSocket> bind(std::string_view address);
    /// A socket on a free port that talks to `peer` alone, and hears of its errors.
    static Result<UdpSocket> connect(const Address& peer);
    /// Takes over a datagram socket, even on failure, and makes it non-blocking.
    static Result<UdpSocket> adopt(int descriptor);

    Task<Result<Datagram>> receive(std::span<std::byte> buffer);
    /// To the connected peer.
    detail::Io<Result<std::size_t>> send(std::span<const std::byte> bytes);
    Task<Result<std::size_t>> send_to(std::span<const std::byte> bytes, Address peer);

private:
    explicit UdpSocket(int descriptor) : Socket(descriptor, DescriptorKind::datagram) {}
};

}  // namespace unpark
