#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace harness {

/// What a server used while its window was open. Empty where that cannot be known.
struct Usage {
    std::chrono::nanoseconds window{};
    std::optional<std::uint64_t> cpu_ns;
    std::optional<std::uint64_t> wakeups;
    std::optional<std::uint64_t> loop_turns;
    std::optional<std::uint64_t> own_syscalls;
    std::optional<std::uint64_t> kernel_syscalls;
    std::optional<std::uint64_t> peak_rss_bytes;
    std::optional<std::uint64_t> anonymous_bytes;
};

}  // namespace harness
