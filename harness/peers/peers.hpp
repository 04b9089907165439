#pragma once

#include "harness/servers/backend.hpp"

/// The registry entries of the back ends that use none of our runtime.
namespace harness::peers {

Backend asio_native();
Backend asio_native_uring();
Backend libuv();
Backend tokio();
Backend bare_epoll();
Backend bare_uring();

}  // namespace harness::peers
