#pragma once

#include <cstdint>
#include <optional>

#include "harness/report/report.hpp"

namespace harness {

/// Whether the requests held the goal, counting an unanswered one as late. Empty with too few samples.
std::optional<bool> holds(const Slo& goal, Histogram latency, std::uint64_t unanswered);

/// Derives everything else in a case from its rounds. `mix` holds the sizes of Round::latency_by_size.
void summarise(CaseResult& result, const SizeMix& mix, const std::optional<Slo>& goal);

}  // namespace harness
