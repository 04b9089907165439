#include <algorithm>
#include <array>

#include "runtimes/io/open_socket.hpp"
#include "unpark/stream.hpp"
#include "unpark/time.hpp"

namespace unpark {
namespace {

namespace sys = detail::sys;

constexpr Duration shortest_pause = std::chrono::milliseconds(1);
constexpr Duration longest_pause = std::chrono::milliseconds(100);

/// accept(2) reports these for a connection that has failed in the queue. The listener is well.
constexpr std::array dead_connection{ECONNABORTED, EPROTO,       ENETDOWN,    ENOPROTOOPT,
                                     EHOSTDOWN,    EHOSTUNREACH, ENETUNREACH, ENONET};
/// After these the connection is still in the queue, so trying again at once would spin.
constexpr std::array exhausted{EMFILE, ENFILE, ENOBUFS, ENOMEM};

bool is_one_of(const Error& error, std::span<const int> numbers) {
    return std::ranges::any_of(numbers, [&](int number) { return error == errno_error(number); });
}

}  // namespace

Result<Listener> Listener::bind(const Address& address, int backlog) {
    sys::UniqueFd socket = detail::open_socket(address, SOCK_STREAM);
    Error error = socket.error();
    if (!error && address.family() != AF_UNIX) {
        error = detail::set_socket_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    }
    if (!error) error = detail::bind_socket(socket, address);
    if (!error) error = sys::to_error(sys::call("listen", ::listen, socket.get(), backlog));
    if (error) return error;
    return Listener(socket.release());
}

Result<Listener> Listener::bind(std::string_view address, int backlog) {
    const Result<Address> parsed = Address::parse(address);
    if (!parsed) return parsed.error();
    return bind(*parsed, backlog);
}

Result<Listener> Listener::adopt(int descriptor) {
    sys::UniqueFd owned(descriptor);
    if (const Error error = detail::make_non_blocking(owned)) return error;
    return Listener(owned.release());
}

Task<Result<Stream>> Listener::accept() {
    Duration pause = shortest_pause;
    for (;;) {
        const Result<int> accepted = co_await detail::Io<Result<int>>(request(Operation::Kind::accept));
        if (accepted) co_return Stream(*accepted, DescriptorKind::stream);
        if (is_one_of(accepted.error(), dead_connection)) continue;
        if (!is_one_of(accepted.error(), exhausted)) co_return accepted.error();
        detail::Alarm alarm(now() + pause);
        const bool paused = co_await alarm;
        if (!paused) co_return detail::cut_short();
        pause = std::min(pause * 2, longest_pause);
    }
}

}  // namespace unpark
