#pragma once

#include <functional>
#include <vector>

#include "harness/report/report.hpp"

namespace harness {

/// Measures one open-loop window.
using Probe = std::function<Round(double rate, std::chrono::nanoseconds window)>;

/// Bisects for the highest rate that holds `goal`, starting from the rate of the `saturated` round.
std::vector<SloProbe> search_rate(const Slo& goal, const Round& saturated, std::chrono::nanoseconds window,
                                  const Probe& probe);

/// How long it takes, at `rate`, to gather the samples that `percentile` needs, with some to spare.
std::chrono::nanoseconds time_to_sample(double percentile, double rate);

/// Of one search.
inline constexpr std::size_t most_probes = 8;

}  // namespace harness
