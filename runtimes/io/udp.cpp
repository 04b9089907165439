#include "unpark/udp.hpp"

#include <algorithm>

#include "runtimes/io/open_socket.hpp"

namespace unpark {
namespace {

namespace sys = detail::sys;
using Count = detail::Io<Result<std::size_t>>;
using Kind = Operation::Kind;

msghdr message_of(iovec& bytes, const void* address, socklen_t address_size) {
    msghdr message{};
    message.msg_name = const_cast<void*>(address);
    message.msg_namelen = address_size;
    message.msg_iov = &bytes;
    message.msg_iovlen = 1;
    return message;
}

}  // namespace

Result<UdpSocket> UdpSocket::bind(const Address& address) {
    sys::UniqueFd socket = detail::open_socket(address, SOCK_DGRAM);
    if (socket.error()) return socket.error();
    if (const Error error = detail::bind_socket(socket, address)) return error;
    return UdpSocket(socket.release());
}

Result<UdpSocket> UdpSocket::bind(std::string_view address) {
    const Result<Address> parsed = Address::parse(address);
    if (!parsed) return parsed.error();
    return bind(*parsed);
}

Result<UdpSocket> UdpSocket::connect(const Address& peer) {
    sys::UniqueFd socket = detail::open_socket(peer, SOCK_DGRAM);
    if (socket.error()) return socket.error();
    if (const Error error =
            sys::to_error(sys::call("connect", ::connect, socket.get(), peer.data(), peer.size()))) {
        return error;
    }
    return UdpSocket(socket.release());
}

Result<UdpSocket> UdpSocket::adopt(int descriptor) {
    sys::UniqueFd owned(descriptor);
    if (const Error error = detail::make_non_blocking(owned)) return error;
    return UdpSocket(owned.release());
}

Task<Result<Datagram>> UdpSocket::receive(std::span<std::byte> buffer) {
    sockaddr_storage sender{};
    iovec bytes{buffer.data(), buffer.size()};
    msghdr message = message_of(bytes, &sender, sizeof sender);
    const Result<std::size_t> length = co_await Count(request(Kind::receive_message, &message));
    if (!length) co_return length.error();
    co_return Datagram{std::min(*length, buffer.size()), *length > buffer.size(),
                       Address(reinterpret_cast<sockaddr*>(&sender), message.msg_namelen)};
}

Count UdpSocket::send(std::span<const std::byte> bytes) {
    return Count(request(Kind::write, bytes.data(), bytes.size()));
}

Task<Result<std::size_t>> UdpSocket::send_to(std::span<const std::byte> bytes, Address peer) {
    iovec piece{const_cast<std::byte*>(bytes.data()), bytes.size()};
    msghdr message = message_of(piece, peer.data(), peer.size());
    co_return co_await Count(request(Kind::write_message, &message));
}

}  // namespace unpark
