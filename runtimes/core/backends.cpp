// The registry of back ends.

#include "runtimes/core/backends.hpp"

#include <algorithm>
#include <array>

namespace unpark {
namespace {

struct Backend {
    std::string_view name;
    Result<std::unique_ptr<Driver>> (*make)(const Limits&);
};

constexpr auto backends = std::to_array<Backend>({
    {"asio", detail::make_asio_driver},
    {"epoll", detail::make_epoll_driver},
    {"uring", detail::make_uring_driver},
    {"poll", detail::make_poll_driver},
    {"select", detail::make_select_driver},
    {"nonblocking", detail::make_nonblocking_driver},
});

constexpr auto names = [] {
    std::array<std::string_view, backends.size()> all;
    std::ranges::transform(backends, all.begin(), &Backend::name);
    return all;
}();

}  // namespace

std::span<const std::string_view> backend_names() { return names; }

Result<std::unique_ptr<Driver>> make_driver(std::string_view name, const Limits& limits) {
    const auto* backend = std::ranges::find(backends, name, &Backend::name);
    if (backend == backends.end()) return Errc::unknown_backend;
    return backend->make(limits);
}

}  // namespace unpark
