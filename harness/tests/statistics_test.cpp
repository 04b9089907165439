// Histograms, sums of rounds, and rank statistics.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/measure/round.hpp"
#include "harness/measure/statistics.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;

Histogram histogram_of(const std::vector<std::uint64_t>& samples) {
    Histogram histogram;
    for (const std::uint64_t sample : samples) histogram.record(sample);
    return histogram;
}

RC_GTEST_PROP(Histogram, QuantileIsWithinItsStatedError, (std::vector<std::uint64_t> samples)) {
    RC_PRE(!samples.empty());
    const Histogram histogram = histogram_of(samples);
    std::ranges::sort(samples);
    const auto rank = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, samples.size()));
    const double share = (static_cast<double>(rank) + 0.5) / static_cast<double>(samples.size());
    const std::uint64_t found = histogram.quantile(share).value();
    RC_ASSERT(std::max(found, samples[rank]) - std::min(found, samples[rank]) <= samples[rank] / 250);
    RC_ASSERT(histogram.quantile(1).value() == samples.back());
    RC_ASSERT(histogram.count() == samples.size());
}

RC_GTEST_PROP(Histogram, MergingEqualsRecordingTogether,
              (std::vector<std::uint64_t> first, const std::vector<std::uint64_t>& second)) {
    Histogram merged = histogram_of(first);
    merged.merge(histogram_of(second));
    first.insert(first.end(), second.begin(), second.end());
    RC_ASSERT(merged == histogram_of(first));
}

RC_GTEST_PROP(Histogram, BinsRestoreIt, (const std::vector<std::uint64_t>& samples)) {
    const Histogram histogram = histogram_of(samples);
    RC_ASSERT(Histogram::from_bins(histogram.bins(), histogram.max()) == histogram);
}

TEST(Histogram, APercentileLeavesOutExactlyItsShare) {
    for (const double percentile : {99.0, 99.8, 99.9, 99.95, 99.99}) {
        Histogram histogram;
        histogram.record(10, samples_needed(percentile) - 5);
        histogram.record(200, 5);
        EXPECT_EQ(percentile_of(histogram, percentile), 10U) << percentile;
    }
}

TEST(Rounds, RatesOfGeneratorsAddUpWhateverTheirWindows) {
    Round total;
    for (const auto window : {1s, 2s}) {
        Round part;
        part.window = window;
        part.completed = 1000;
        merge_rounds(total, part);
    }
    EXPECT_EQ(total.completed, 2000U);
    EXPECT_NEAR(2000 / std::chrono::duration<double>(total.window).count(), 1500, 0.001);
}

TEST(Statistics, IntervalsAreTheTabulatedOrderStatistics) {
    for (const auto& [count, rank] :
         {std::pair{1, 1}, {6, 1}, {9, 2}, {15, 4}, {20, 6}, {100, 40}, {1000, 469}}) {
        std::vector<double> samples;
        for (int value = count; value >= 1; --value) samples.push_back(value);
        const Estimate estimate = estimate_median(samples);
        EXPECT_EQ(estimate.median, (count + 1) / 2.0);
        EXPECT_EQ(estimate.low, rank);
        EXPECT_EQ(estimate.high, count + 1 - rank);
    }
}

TEST(Statistics, TheThresholdIsBenjaminiAndHochbergs) {
    EXPECT_DOUBLE_EQ(significance_threshold({0.5, 0.001, 0.02, 0.04}), 0.025);
    EXPECT_EQ(significance_threshold({0.03, 0.5}), 0);
}

rc::Gen<std::vector<double>> some_ratios() {
    const auto ratio = rc::gen::map(rc::gen::inRange(700, 3000), [](int value) { return value / 1000.0; });
    return rc::gen::nonEmpty(rc::gen::container<std::vector<double>>(ratio));
}

RC_GTEST_PROP(Statistics, ASignificantRatioHasAnIntervalThatClearsTheBand, ()) {
    const auto [estimate, p_value] = paired_ratio(*some_ratios());
    RC_ASSERT((estimate.low <= estimate.median && estimate.median <= estimate.high));
    if (p_value <= 0.05) RC_ASSERT((estimate.low > tie_band || estimate.high < 1 / tie_band));
}

RC_GTEST_PROP(Statistics, SwappingUnpairedSamplesInvertsTheInterval, ()) {
    const auto first = *some_ratios();
    const auto second = *some_ratios();
    RC_ASSERT(
        std::abs(unpaired_ratio(first, second).estimate.low * unpaired_ratio(second, first).estimate.high -
                 1) < 1e-9);
}

}  // namespace
}  // namespace harness
