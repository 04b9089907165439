#pragma once

#include <chrono>
#include <cstddef>

/// Input past these is refused before anything starts. docs/command-line.md lists them.
namespace harness::limits {

inline constexpr std::size_t connections = 1'000'000;
inline constexpr std::size_t message_bytes = std::size_t{64} << 20U;
inline constexpr std::size_t datagram_bytes = 65'507;
inline constexpr std::size_t sizes_in_mix = 16;
inline constexpr std::size_t pipeline = 1024;
inline constexpr std::size_t rate = 100'000'000;
inline constexpr std::size_t threads = 256;
inline constexpr std::size_t generators = 64;
inline constexpr std::size_t rounds = 1000;
inline constexpr std::size_t cases = 2500;
inline constexpr std::size_t rounds_in_run = 50'000;
inline constexpr std::chrono::seconds service_time{1};
inline constexpr std::chrono::seconds latency_budget{1};
inline constexpr std::chrono::hours duration{1};
inline constexpr std::size_t suite_bytes = std::size_t{1} << 20U;
inline constexpr std::size_t report_bytes = std::size_t{256} << 20U;

}  // namespace harness::limits
