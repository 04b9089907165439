// Asio's io_uring mode is chosen when compiling, and cannot share a program with its epoll mode.

#include <fmt/format.h>
#include <unistd.h>

#include <exception>

#include "harness/peers/asio/asio.hpp"
#include "harness/peers/executable.hpp"

int main(int count, char** arguments) {
    try {
        const auto config = harness::peers::read_server_command({arguments, arguments + count});
        const auto server = harness::peers::native_asio::serve(config);
        for (;;) ::pause();
    } catch (const std::exception& error) {
        fmt::print(stderr, "unpark-peer-asio-uring: {}\n", error.what());
        return 1;
    }
}
