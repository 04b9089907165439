#include "harness/runner/slo_search.hpp"

#include <algorithm>
#include <cmath>

#include "harness/report/case_summary.hpp"
#include "harness/report/flags.hpp"

namespace harness {

std::vector<SloProbe> search_rate(const Slo& goal, const Round& saturated, std::chrono::nanoseconds window,
                                  const Probe& probe) {
    constexpr double resolution = 0.04;
    constexpr double growth = 1.5;
    constexpr auto longest_probe = 5 * Method::longest_window;
    const auto longest = std::max<std::chrono::nanoseconds>(window, longest_probe);

    std::vector<SloProbe> probes;
    double held_at = 0;
    std::optional<double> missed_at;
    double rate =
        static_cast<double>(saturated.completed) / std::chrono::duration<double>(saturated.window).count();
    while (probes.size() < most_probes && rate >= 1 &&
           (!missed_at || held_at < (1 - resolution) * *missed_at)) {
        const auto needed = std::max(window, time_to_sample(goal.percentile, rate));
        if (needed > longest) break;
        const Round round = probe(rate, needed);
        // A backlog that builds for one short window can stay under a loose goal.
        const bool achieved = static_cast<double>(round.completed) >=
                              achieved_share * static_cast<double>(round.offered.value_or(0));
        const bool held = achieved && holds(goal, round.latency, round.unanswered).value_or(false);
        probes.push_back({rate, held, round.useful_share >= client_bound_share});
        if (held) {
            held_at = rate;
        } else {
            missed_at = rate;
        }
        rate = missed_at ? (held_at + *missed_at) / 2 : growth * rate;
    }
    return probes;
}

std::chrono::nanoseconds time_to_sample(double percentile, double rate) {
    constexpr double spare = 1.5;
    const double seconds = spare * static_cast<double>(samples_needed(percentile)) / std::max(rate, 1.0);
    return std::chrono::milliseconds(std::llround(std::ceil(1000 * seconds)));
}

}  // namespace harness
