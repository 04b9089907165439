#include "unpark/stream.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <boost/container/small_vector.hpp>
#include <climits>

#include "runtimes/io/open_socket.hpp"

namespace unpark {

namespace sys = detail::sys;
using detail::Io;
using Kind = Operation::Kind;

Task<Result<Stream>> Stream::connect(Address address) {
    sys::UniqueFd socket = detail::open_socket(address, SOCK_STREAM);
    if (socket.error()) co_return socket.error();
    Stream stream(socket.release(), DescriptorKind::stream);
    const Result<> connected =
        co_await Io<Result<>>(stream.request(Kind::connect, address.data(), address.size()));
    if (!connected) co_return connected.error();
    co_return stream;
}

Task<Result<Stream>> Stream::connect(std::string address) {
    const auto candidates = co_await resolve(std::move(address));
    if (!candidates) co_return candidates.error();
    Result<Stream> stream = Errc::host_not_found;
    for (const Address& candidate : *candidates) {
        stream = co_await connect(candidate);
        if (stream || stream.error() == std::errc::operation_canceled) break;
    }
    co_return stream;
}

Result<std::pair<Stream, Stream>> Stream::pair() {
    std::array<int, 2> ends{};
    const int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
    if (const Error error =
            sys::to_error(sys::call("socketpair", ::socketpair, AF_UNIX, type, 0, ends.data()))) {
        return error;
    }
    return std::pair(Stream(ends[0], DescriptorKind::stream), Stream(ends[1], DescriptorKind::stream));
}

Result<std::pair<Stream, Stream>> Stream::pipe() {
    std::array<int, 2> ends{};
    if (const Error error = sys::to_error(sys::call("pipe", ::pipe2, ends.data(), O_NONBLOCK | O_CLOEXEC))) {
        return error;
    }
    return std::pair(Stream(ends[0], DescriptorKind::pipe), Stream(ends[1], DescriptorKind::pipe));
}

Result<Stream> Stream::adopt(int descriptor) {
    sys::UniqueFd owned(descriptor);
    if (const Error error = detail::make_non_blocking(owned)) return error;
    const Result<int> type = detail::socket_option(descriptor, SOL_SOCKET, SO_TYPE);
    if (type && *type != SOCK_STREAM) return errno_error(EPROTOTYPE);
    return Stream(owned.release(), type ? DescriptorKind::stream : DescriptorKind::pipe);
}

Io<Result<Chunk>> Stream::receive() { return Io<Result<Chunk>>(request(Kind::receive)); }

Io<Result<std::size_t>> Stream::read(std::span<std::byte> buffer) {
    if (buffer.empty())
        detail::throw_usage_error("a read into an empty buffer would look like the end of the stream");
    return Io<Result<std::size_t>>(request(Kind::read, buffer.data(), buffer.size()));
}

Io<Result<std::size_t>> Stream::write(std::span<const std::byte> bytes) {
    return Io<Result<std::size_t>>(request(Kind::write, bytes.data(), bytes.size()));
}

Io<Transfer> Stream::write_all(std::span<const std::byte> bytes) {
    auto write = request(Kind::write, bytes.data(), bytes.size());
    write->writes_everything = true;
    return Io<Transfer>(std::move(write));
}

Task<Transfer> Stream::write_vectored(std::span<const std::span<const std::byte>> pieces) {
    boost::container::small_vector<iovec, 8> vectors;
    std::size_t total = 0;
    for (const std::span<const std::byte> piece : pieces) {
        if (!piece.empty()) vectors.push_back({const_cast<std::byte*>(piece.data()), piece.size()});
        total += piece.size();
    }
    if (total == 0) co_return Transfer();
    msghdr message{};
    message.msg_iov = vectors.data();
    message.msg_iovlen = std::min<std::size_t>(vectors.size(), IOV_MAX);
    auto write = request(Kind::write_message, &message, total);
    write->extra = vectors.data() + vectors.size();
    write->writes_everything = true;
    Io<Transfer> written(std::move(write));
    co_return co_await written;
}

Result<> Stream::shutdown() const {
    if (const Error error = sys::to_error(sys::call("shutdown", ::shutdown, native_handle(), SHUT_WR)))
        return error;
    return {};
}

}  // namespace unpark
