#pragma once

#include "harness/plan/plan.hpp"
#include "harness/report/report.hpp"

namespace harness {

struct RoundRequest {
    Params params;
    std::chrono::nanoseconds window{};
    std::uint64_t seed = 0;
    bool count_syscalls = false;
    std::optional<Slo> search{};  ///< After the window, look for the highest rate that holds this.
};

struct Measured {
    Round round;
    Placement placement;
};

/// One round of one case, in fresh processes. Throws the cause of a failure, or Interrupted.
Measured measure_round(const Group& group, const Case& one, const RoundRequest& request);

/// Adds another generator's counts to `total`.
void merge_rounds(Round& total, const Round& part);

}  // namespace harness
