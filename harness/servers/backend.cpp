#include "harness/servers/backend.hpp"

#include <algorithm>

#include "harness/peers/peers.hpp"

namespace harness {

std::span<const Backend> backends() {
    // clang-format off
    static const std::vector<Backend> all{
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

const Backend* find_backend(std::string_view name) {
    const auto all = backends();
    const auto found = std::ranges::find(all, name, &Backend::name);
    return found == all.end() ? nullptr : &*found;
}

}  // namespace harness
