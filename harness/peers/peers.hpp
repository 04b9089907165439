#pragma once

#include "harness/servers/backend.hpp"

/// The registry entries of the back ends that use none of our runtime.
namespace harness::peers {

Backend bare_epoll();

}  // namespace harness::peers
