#pragma once

// Rank statistics over rounds. They assume nothing of a distribution, and one wild round cannot move them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "harness/measure/histogram.hpp"

namespace harness {

/// A median with its 95% interval.
struct Estimate {
    double median = 0;
    double low = 0;
    double high = 0;
};

/// Below this, not even the extremes make a 95% interval.
inline constexpr std::size_t fewest_rounds = 6;

/// The median, and the narrowest pair of order statistics that covers it 95% of the time. Needs a sample.
Estimate estimate_median(std::vector<double> samples);

struct Ratio {
    Estimate estimate;
    double p_value = 1;  ///< Two-sided, of the claim that the true ratio lies outside the band.
};

/// Ratios between 1/band and band are ties.
inline constexpr double tie_band = 1.02;

/// Of one ratio per round, by the sign test.
Ratio paired_ratio(const std::vector<double>& ratios);

/// Of two sets of positive samples that are not paired, by Hodges-Lehmann and Mann-Whitney.
Ratio unpaired_ratio(const std::vector<double>& above, const std::vector<double>& below);

/// The largest p-value that counts as a finding, by Benjamini-Hochberg at 5%. Where nothing really differs,
/// 19 runs of 20 have no finding at all, however many comparisons they make.
double significance_threshold(std::vector<double> p_values);

/// How many samples a percentile (0 to 100) needs for five of them to lie beyond it.
std::uint64_t samples_needed(double percentile);

/// Empty with too few samples.
std::optional<std::uint64_t> percentile_of(const Histogram& histogram, double percentile);

}  // namespace harness
