#pragma once

#include "harness/plan/plan.hpp"
#include "harness/report/gate.hpp"
#include "harness/report/report.hpp"

namespace harness {

/// Measures every group and draws the conclusions. A failure ends its case only. An interrupt ends the run,
/// and the report is then partial.
Report run_plan(const Plan& plan, const std::optional<Gate>& gate);

/// A sentence for each case that failed or was cut short, or that was asked for by name and did not run.
std::vector<std::string> missing_cases(const Plan& plan, const Report& report);

/// About how long measuring takes, if no window lengthens.
std::chrono::nanoseconds estimated_time(const Group& group);
std::chrono::nanoseconds estimated_time(const Plan& plan);

}  // namespace harness
