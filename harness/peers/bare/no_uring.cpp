#include "harness/peers/peers.hpp"
#include "harness/servers/support.hpp"

namespace harness::peers {

Backend bare_uring() {
    return {.name = "bare-uring",
            .kind = Backend::Kind::floor,
            .summary = "the least code that serves on io_uring, with no runtime",
            .unavailable = [] { return "built without liburing 2.3 or newer; install it and build again"; },
            .unsupported = Coverage{}};
}

}  // namespace harness::peers
