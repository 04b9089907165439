#include "harness/servers/backend.hpp"

#include "harness/peers/peers.hpp"
#include "harness/plan/names.hpp"
#include "harness/servers/servers.hpp"
#include "harness/servers/support.hpp"

namespace harness {

std::span<const Backend> backends() {
    // clang-format off
    static const std::vector<Backend> all{
        servers::driver("asio", "our runtime on Asio's asynchronous operations; the reference", boost_version()),
        servers::driver("epoll", "our runtime on epoll"),
        servers::driver("uring", "our runtime on io_uring", liburing_version()),
        servers::driver("poll", "our runtime on poll, which scans every descriptor"),
        servers::driver("select", "our runtime on select, which scans every descriptor"),
        servers::driver("nonblocking", "our runtime with no multiplexer: try everything, sleep, repeat"),
        servers::threads(),
        servers::fibers(),
        peers::asio_native(),
        peers::asio_native_uring(),
        peers::libuv(),
        peers::tokio(),
        peers::bare_epoll(),
        peers::bare_uring(),
    };
    // clang-format on
    return all;
}

const Backend* find_backend(std::string_view name) { return find_named(backends(), name); }

}  // namespace harness
