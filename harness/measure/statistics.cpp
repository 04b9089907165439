#include "harness/measure/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace harness {
namespace {

constexpr double alpha = 0.05;
constexpr double normal_quantile = 1.959964;

/// The chance of at most `heads` in `tosses` of a fair coin.
double binomial_tail(std::size_t heads, std::size_t tosses) {
    double log_term = -static_cast<double>(tosses) * std::numbers::ln2;
    double sum = 0;
    for (std::size_t count = 0; count <= heads; ++count) {
        sum += std::exp(log_term);
        log_term += std::log(static_cast<double>(tosses - count) / static_cast<double>(count + 1));
    }
    return sum;
}

/// The median of `samples`, and their extremes once `trimmed` are taken from each end.
Estimate trimmed_range(std::vector<double> samples, std::size_t trimmed) {
    std::ranges::sort(samples);
    const std::size_t last = samples.size() - 1;
    return {(samples[last / 2] + samples[(last + 1) / 2]) / 2, samples[trimmed], samples[last - trimmed]};
}

/// How many ratios lie beyond the band, on the side that has more.
std::size_t beyond_band(const std::vector<double>& ratios) {
    const auto above = std::ranges::count_if(ratios, [](double ratio) { return ratio > tie_band; });
    const auto below = std::ranges::count_if(ratios, [](double ratio) { return ratio < 1 / tie_band; });
    return static_cast<std::size_t>(std::max(above, below));
}

}  // namespace

Estimate estimate_median(std::vector<double> samples) {
    std::size_t trimmed = 0;
    while (2 * binomial_tail(trimmed + 1, samples.size()) <= alpha) ++trimmed;
    return trimmed_range(std::move(samples), trimmed);
}

Ratio paired_ratio(const std::vector<double>& ratios) {
    const double tail = binomial_tail(ratios.size() - beyond_band(ratios), ratios.size());
    return {estimate_median(ratios), std::min(1.0, 2 * tail)};
}

Ratio unpaired_ratio(const std::vector<double>& above, const std::vector<double>& below) {
    std::vector<double> ratios;
    for (const double numerator : above) {
        for (const double denominator : below) ratios.push_back(numerator / denominator);
    }
    const auto pairs = static_cast<double>(ratios.size());
    const double deviation = std::sqrt(pairs * static_cast<double>(above.size() + below.size() + 1) / 12);
    const double score = (static_cast<double>(beyond_band(ratios)) - 0.5 - pairs / 2) / deviation;
    const double trimmed = std::max(0.0, std::floor(pairs / 2 - 0.5 - normal_quantile * deviation));
    return {trimmed_range(std::move(ratios), static_cast<std::size_t>(trimmed)),
            std::min(1.0, std::erfc(score / std::numbers::sqrt2))};
}

double significance_threshold(std::vector<double> p_values) {
    std::ranges::sort(p_values);
    for (std::size_t rank = p_values.size(); rank > 0; --rank) {
        const double allowed = alpha * static_cast<double>(rank) / static_cast<double>(p_values.size());
        if (p_values[rank - 1] <= allowed) return allowed;
    }
    return 0;
}

std::uint64_t samples_needed(double percentile) {
    constexpr double beyond = 5;
    return static_cast<std::uint64_t>(std::round(beyond * 100 / std::min(percentile, 100 - percentile)));
}

std::optional<std::uint64_t> percentile_of(const Histogram& histogram, double percentile) {
    if (histogram.count() < samples_needed(percentile)) return std::nullopt;
    return histogram.quantile(percentile / 100);
}

}  // namespace harness
