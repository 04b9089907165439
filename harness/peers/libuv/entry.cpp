#include "harness/peers/libuv/libuv.hpp"
#include "harness/peers/peers.hpp"
#include "harness/servers/support.hpp"

namespace harness::peers {

Backend libuv() {
    const std::vector<std::string> in_process{"wake", "timer-reset", "pool", "file", "idle"};
    return {.name = "libuv",
            .kind = Backend::Kind::peer,
            .summary = "libuv itself, with a loop for each thread",
            .version = std::string("libuv ") + uv_version_string(),
            .unsupported = Coverage{.in_process = in_process, .one_thread_only = in_process, .udp = true},
            .serve = uv::serve,
            .in_process = uv::in_process};
}

}  // namespace harness::peers
