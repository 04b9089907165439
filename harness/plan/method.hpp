#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace harness {

/// A program and its arguments. No shell reads them.
using Argv = std::vector<std::string>;

/// A latency goal such as `p99=1ms`.
struct Slo {
    double percentile = 0;
    std::chrono::nanoseconds limit{};
    bool operator==(const Slo&) const = default;
};

/// How the cases of one group are measured.
struct Method {
    static constexpr std::chrono::milliseconds warm_up{20};
    /// How far a window may lengthen by itself.
    static constexpr std::chrono::seconds longest_window{1};

    std::optional<std::chrono::nanoseconds> duration;  ///< When set, windows never lengthen.
    std::chrono::nanoseconds min_duration = std::chrono::milliseconds(100);
    std::optional<std::size_t> rounds;
    std::chrono::nanoseconds timeout = std::chrono::seconds(10);
    std::size_t client_threads = 1;
    std::vector<Argv> client_via;  ///< One generator each; without any, one local generator.
    Argv server_via;
    std::optional<std::string> bind;
    std::optional<Slo> slo;
    bool operator==(const Method&) const = default;
};

}  // namespace harness
