#pragma once

#include <span>
#include <string>
#include <string_view>

#include "harness/report/report.hpp"

namespace harness {

struct Metric {
    /// Only rates and costs are compared between cases.
    enum class Kind : std::uint8_t { rate, cost, fact };

    std::string name;
    std::string heading;
    Kind kind = Kind::fact;
    std::string (*format)(double) = nullptr;
    std::optional<double> (*of)(const Round&, const CaseResult&) = nullptr;
};

std::span<const Metric> metrics();
const Metric* find_metric(std::string_view name);

/// The metric in each round that has it.
std::vector<double> samples_of(const Metric& metric, const CaseResult& result);

/// Whether the requests held the goal, counting an unanswered one as late. Empty with too few samples.
std::optional<bool> holds(const Slo& goal, Histogram latency, std::uint64_t unanswered);

/// Derives everything else in a case from its rounds. `mix` holds the sizes of Round::latency_by_size.
void summarise(CaseResult& result, const SizeMix& mix, const std::optional<Slo>& goal);

}  // namespace harness
