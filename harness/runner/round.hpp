#pragma once

#include "harness/plan/plan.hpp"
#include "harness/report/report.hpp"
#include "harness/runner/protocol.hpp"

namespace harness {

/// What differs among the rounds and passes of a case.
struct RoundRequest {
    Params params;
    std::chrono::nanoseconds window{};
    std::uint64_t seed = 0;
    bool count_syscalls = false;
    std::optional<Slo> search{};  ///< After the window, look for the highest rate that holds this.
};

/// A round, and where it ran.
struct Measured {
    Round round;
    Placement placement;
};

/// The case as an agent hears of it, without what differs from round to round.
Job job_for(const Group& group, const Case& one);

/// One round of one case, in fresh processes. Throws the cause of a failure, or Interrupted.
Measured measure_round(const Group& group, const Case& one, const RoundRequest& request);

}  // namespace harness
