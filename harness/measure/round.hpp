#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "harness/measure/histogram.hpp"
#include "harness/measure/usage.hpp"

namespace harness {

/// One step of the search for the highest rate that holds a goal.
struct SloProbe {
    double rate = 0;
    bool held = false;
    bool client_bound = false;
};

/// The raw counts of one window, from which every metric follows.
struct Round {
    std::chrono::nanoseconds window{};
    std::uint64_t completed = 0;           ///< Checked operations that ended in the window.
    std::uint64_t bytes = 0;               ///< Payload that they carried.
    std::optional<std::uint64_t> offered;  ///< Requests that an open loop planned for the window.
    std::uint64_t unanswered = 0;          ///< Planned or sent in the window, and never answered.
    std::uint64_t lost = 0;                ///< Datagrams given up on.
    /// How much of the window the busiest generator thread did more than spin. Empty without a generator.
    std::optional<double> useful_share;
    Histogram latency;  ///< Of the requests that began in the window; open loop: from the plan.
    std::vector<Histogram> latency_by_size;  ///< In the order of the mix; empty without one.
    Histogram send_lag;  ///< Open loop: how long after it was due, and had room, a request was sent.
    Usage server;
    std::vector<SloProbe> slo_probes;
};

/// Adds the load of another generator, or of another of its threads, to `total`.
void merge_rounds(Round& total, const Round& part);

}  // namespace harness
