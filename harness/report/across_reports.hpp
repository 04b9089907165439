#pragma once

#include "harness/report/comparisons.hpp"

namespace harness {

/// Two stored reports, case against case.
struct Change {
    std::vector<CaseResult> cases;  ///< The new report's, then the old one's.
    std::vector<Pair> pairs;
    std::vector<Comparison> comparisons;
    std::vector<std::string> missing;  ///< Cases that failed in the new report, or that it lacks.
    std::vector<std::string> notes;
};

/// The machine's speed drifts between runs, so each case is first divided, round by round, by a floor that
/// ran beside it both times. Without one, or on different machines, there are ratios but no verdicts.
Change compare_reports(Report old_report, Report new_report);

}  // namespace harness
