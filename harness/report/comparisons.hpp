#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/report/metrics.hpp"

namespace harness {

/// Positions of a case and its baseline in a list of cases.
struct Pair {
    std::size_t subject = 0;
    std::size_t baseline = 0;
};

/// A ratio that waits for its verdict, which depends on how many others there are.
struct Evidence {
    Comparison comparison;
    double p_value = 1;
    bool client_bound = false;
    std::optional<std::string> objection;  ///< Why no verdict may be given, whatever the ratio.
};

/// Whether it is inconclusive because no verdict may be given, which more rounds would not change.
bool is_overruled(const Comparison& comparison);

/// `ratio` was taken over that many `rounds`.
Evidence make_evidence(std::span<const CaseResult> cases, Pair pair, const Metric& metric, const Ratio& ratio,
                       std::size_t rounds);

/// Gives the verdicts of one family of comparisons.
std::vector<Comparison> give_verdicts(const std::vector<Evidence>& family);

/// Each rate and cost of each pair whose cases are both ok, paired round by round.
std::vector<Comparison> compare_pairs(std::span<const CaseResult> cases, std::span<const Pair> pairs);

/// The ratio turned so that above 1 is worse.
Estimate slowdown_of(const Comparison& comparison);

}  // namespace harness
