#pragma once

#include <span>
#include <string>
#include <string_view>

#include "harness/report/report.hpp"

namespace harness {

/// A figure that is derived from each round.
struct Metric {
    /// Only rates and costs are compared between cases.
    enum class Kind : std::uint8_t { rate, cost, fact };

    std::string name;
    std::string heading;
    Kind kind = Kind::fact;
    std::string (*format)(double) = nullptr;
    std::optional<double> (*of)(const Round&, const CaseResult&) = nullptr;
};

/// In the order of the columns.
std::span<const Metric> metrics();
/// Null for an unknown name.
const Metric* find_metric(std::string_view name);

/// The metric in each round that has it.
std::vector<double> samples_of(const Metric& metric, const CaseResult& result);

}  // namespace harness
