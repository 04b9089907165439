#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/report/comparisons.hpp"

namespace harness {

/// `--fail-if-slower` and `--metric`.
struct Gate {
    double limit = 0;  ///< 0.1 allows 10%.
    std::vector<std::string> metrics;
};

/// `names` are throughput, cpu and p99, or keys of the report's metrics; all three without any.
Gate parse_gate(const std::string& limit, const std::vector<std::string>& names);

struct Judgement {
    GateResult result;
    bool wants_more_rounds = false;  ///< Only a wide interval stands in the way of some answer.
};

/// `missing` holds a sentence for each case that should be there and is not. Any of them trips the gate.
Judgement judge(const Gate& gate, std::span<const CaseResult> cases, std::span<const Pair> pairs,
                std::span<const Comparison> comparisons, std::vector<std::string> missing);

/// The exit status.
int status_of(const GateResult& result);

}  // namespace harness
