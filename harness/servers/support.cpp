#include "harness/servers/support.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/version.hpp>

namespace harness {

std::string boost_version() {
    return fmt::format("Boost {}.{}.{}", BOOST_VERSION / 100'000, BOOST_VERSION / 100 % 1000,
                       BOOST_VERSION % 100);
}

std::optional<std::string> liburing_version() {
    const std::string version = UNPARK_LIBURING_VERSION;
    return version.empty() ? std::nullopt : std::optional("liburing " + version);
}

bool is_exhaustion(int error) {
    return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

void make_nonblocking(int descriptor) {
    const int flags = checked(::fcntl(descriptor, F_GETFL), "fcntl");
    checked(::fcntl(descriptor, F_SETFL, flags | O_NONBLOCK), "fcntl");
}

Descriptor duplicate(int descriptor) {
    return Descriptor(checked(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "fcntl"));
}

std::optional<std::string> Coverage::operator()(const Workload& workload, const Params& params) const {
    const auto among = [&](const auto& names) { return std::ranges::count(names, workload.name) > 0; };
    if (!among(network) && !among(in_process))
        return fmt::format("it has no counterpart of {}", workload.name);
    if (params.threads > 1 && among(one_thread_only)) {
        return fmt::format("it runs {} on one thread only", workload.name);
    }
    if (params.policy != Policy::balanced && !policies) return "it has no wait policies";
    if (params.transport == Transport::udp && !udp) return "it has no UDP server";
    return std::nullopt;
}

}  // namespace harness
