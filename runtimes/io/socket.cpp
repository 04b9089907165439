#include "unpark/socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "runtimes/io/descriptor.hpp"
#include "runtimes/io/open_socket.hpp"

namespace unpark {

namespace sys = detail::sys;

namespace {

Error set_option_bytes(int socket, int level, int name, std::span<const std::byte> value) {
    return sys::to_error(sys::call("setsockopt", ::setsockopt, socket, level, name, value.data(),
                                   static_cast<socklen_t>(value.size())));
}

}  // namespace

namespace detail {

sys::UniqueFd open_socket(const Address& address, int type) {
    sys::UniqueFd socket(
        sys::call("socket", ::socket, address.family(), type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (socket.error() || type != SOCK_STREAM || address.family() == AF_UNIX) return socket;
    const Error error = set_socket_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
    return error ? sys::UniqueFd(-error.value()) : std::move(socket);
}

Error bind_socket(const sys::UniqueFd& socket, const Address& address) {
    return sys::to_error(sys::call("bind", ::bind, socket.get(), address.data(), address.size()));
}

Error set_socket_option(int socket, int level, int name, int value) {
    return set_option_bytes(socket, level, name, std::as_bytes(std::span(&value, 1)));
}

Result<int> socket_option(int socket, int level, int name) {
    int value = 0;
    socklen_t size = sizeof value;
    const std::int64_t result = sys::call("getsockopt", ::getsockopt, socket, level, name, &value, &size);
    if (result < 0) return sys::to_error(result);
    return value;
}

Error make_non_blocking(const sys::UniqueFd& descriptor) {
    if (descriptor.error()) return errno_error(EBADF);
    int on = 1;
    return sys::to_error(sys::call("ioctl", ::ioctl, descriptor.get(), FIONBIO, &on));
}

}  // namespace detail

namespace {

Result<Address> query_address(std::string_view name, int (*query)(int, sockaddr*, socklen_t*), int socket) {
    sockaddr_storage storage{};
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    if (const Error error = sys::to_error(sys::call(name, query, socket, address, &size))) return error;
    return Address(address, size);
}

}  // namespace

Socket::Socket(int descriptor, DescriptorKind kind) : descriptor_(new detail::Descriptor(descriptor, kind)) {}

std::unique_ptr<detail::Request> Socket::request(Operation::Kind kind, const void* data,
                                                 std::size_t size) const {
    return std::make_unique<detail::Request>(descriptor_.get(), kind, data, size);
}

detail::Close Socket::close() { return detail::Close(request(Operation::Kind::close)); }

int Socket::native_handle() const { return descriptor_ ? descriptor_->number() : -1; }

Result<Address> Socket::local_address() const {
    return query_address("getsockname", ::getsockname, native_handle());
}

Result<Address> Socket::peer_address() const {
    return query_address("getpeername", ::getpeername, native_handle());
}

Result<> Socket::set_option(int level, int name, int value) const {
    return set_option(level, name, std::as_bytes(std::span(&value, 1)));
}

Result<> Socket::set_option(int level, int name, std::span<const std::byte> value) const {
    if (const Error error = set_option_bytes(native_handle(), level, name, value)) return error;
    return {};
}

Result<int> Socket::option(int level, int name) const {
    return detail::socket_option(native_handle(), level, name);
}

}  // namespace unpark
