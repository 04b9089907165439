#pragma once

#include <span>
#include <vector>

#include "harness/measure/random.hpp"
#include "harness/plan/plan.hpp"
#include "harness/report/report.hpp"
#include "harness/runner/progress.hpp"
#include "harness/runner/round.hpp"

namespace harness {

/// Measures the cases of one group into `results`, which lie in the same order. Every method but summarise()
/// may throw Interrupted.
class GroupRun {
public:
    GroupRun(const Group& group, std::span<CaseResult> results, Random& random, Progress& progress);

    /// The passes that are not rounds: they size the window, count system calls, and weigh idle connections.
    void prepare();
    /// Each is one round of every case that has not failed, in a new random order.
    void add_rounds(std::size_t count);
    void summarise();

private:
    void prepare_case(std::size_t index);
    std::optional<Round> attempt(std::size_t index, const RoundRequest& request);

    const Group& group_;
    std::span<CaseResult> results_;
    Random& random_;
    Progress& progress_;
    std::vector<std::chrono::nanoseconds> windows_;
};

/// About how long one round of the case takes, with its processes' start and end.
std::chrono::nanoseconds estimated_round_time(const Group& group, const Case& one);

}  // namespace harness
