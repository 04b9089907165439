#pragma once

#include <chrono>
#include <cstddef>

#include "harness/workloads/wire/frame.hpp"
#include "harness/workloads/wire/pattern.hpp"

/// Input past these is refused before anything starts. docs/command-line.md lists them.
namespace harness::limits {

inline constexpr std::size_t connections = 1'000'000;
inline constexpr std::size_t message_bytes = wire::max_payload_bytes;
inline constexpr std::size_t datagram_bytes = 65'507;
inline constexpr std::size_t sizes_in_mix = 16;
inline constexpr std::size_t pipeline = 1024;
inline constexpr std::size_t rate = 100'000'000;
inline constexpr std::size_t threads = 256;
inline constexpr std::size_t generators = 64;
inline constexpr std::size_t rounds = 1000;
inline constexpr std::size_t cases = 2500;
inline constexpr std::size_t rounds_in_run = 50'000;
inline constexpr std::chrono::nanoseconds service_time = wire::max_service_time;
inline constexpr std::chrono::seconds latency_budget{1};
inline constexpr std::chrono::hours duration{1};
inline constexpr std::size_t suite_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t report_bytes = std::size_t{256} << 20U;

}  // namespace harness::limits
