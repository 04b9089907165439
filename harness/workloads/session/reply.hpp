#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "harness/workloads/wire/http.hpp"

namespace harness {

/// Where a protocol writes what precedes a reply's payload.
using HeadSpace = wire::HttpText;

/// A protocol's answer to one request: a head, then `size` bytes of the pattern from `tag` on.
struct Reply {
    std::size_t head_bytes = 0;
    std::uint32_t size = 0;
    std::uint32_t tag = 0;
    std::chrono::nanoseconds service_time{};
    bool last = false;  ///< The connection ends after it.
};

}  // namespace harness
