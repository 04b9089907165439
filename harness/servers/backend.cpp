#include "harness/servers/backend.hpp"

#include <algorithm>

#include "harness/peers/peers.hpp"

namespace harness {

std::span<const Backend> backends() {
    static const std::vector<Backend> all{
        peers::bare_epoll(),
    };
    return all;
}

const Backend* find_backend(std::string_view name) {
    const auto all = backends();
    const auto found = std::ranges::find(all, name, &Backend::name);
    return found == all.end() ? nullptr : &*found;
}

}  // namespace harness
