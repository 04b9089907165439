#include "harness/peers/asio/asio.hpp"
#include "harness/peers/executable.hpp"
#include "harness/peers/peers.hpp"
#include "harness/servers/support.hpp"

namespace harness::peers {
namespace {

constexpr std::string_view uring_program = "unpark-peer-asio-uring";

std::optional<std::string> uring_unavailable() {
    if (auto reason = bare_uring().unavailable()) return reason;
    if (UNPARK_ASIO_URING_PEER) return missing_executable(uring_program);
    return "Asio's io_uring mode has memory bugs before Boost 1.83, and this is " + boost_version();
}

}  // namespace

Backend asio_native() {
    const std::vector<std::string> in_process{"spawn",       "yield", "channel", "wake",
                                              "timer-reset", "sleep", "pool",    "idle"};
    return {.name = "asio-native",
            .kind = Backend::Kind::peer,
            .summary = "Asio itself, on epoll, with an io_context for each thread",
            .version = boost_version(),
            .unsupported = Coverage{.in_process = in_process, .one_thread_only = in_process, .udp = true},
            .serve = native_asio::serve,
            .in_process = native_asio::in_process};
}

Backend asio_native_uring() {
    return {.name = "asio-native-uring",
            .kind = Backend::Kind::peer,
            .summary = "the asio-native server in Asio's io_uring mode",
            .version = boost_version(),
            .unavailable = uring_unavailable,
            .unsupported = Coverage{.udp = true},
            .command = [](const ServerConfig& config) { return server_command(uring_program, config); }};
}

}  // namespace harness::peers
