#include "harness/measure/round.hpp"

#include <algorithm>
#include <cmath>

namespace harness {

void merge_rounds(Round& total, const Round& part) {
    // Windows differ a little. The merged one is that in which the merged count gives the sum of the rates.
    const auto rate = [](const Round& round) {
        return round.completed == 0
                   ? 0
                   : static_cast<double>(round.completed) / static_cast<double>(round.window.count());
    };
    const double both = rate(total) + rate(part);
    total.completed += part.completed;
    total.window = both == 0
                       ? part.window
                       : std::chrono::nanoseconds(std::llround(static_cast<double>(total.completed) / both));
    total.bytes += part.bytes;
    if (part.offered) total.offered = total.offered.value_or(0) + *part.offered;
    total.unanswered += part.unanswered;
    total.lost += part.lost;
    total.useful_share = std::max(total.useful_share, part.useful_share);
    total.latency.merge(part.latency);
    total.send_lag.merge(part.send_lag);
    total.latency_by_size.resize(part.latency_by_size.size());
    for (std::size_t index = 0; index < part.latency_by_size.size(); ++index)
        total.latency_by_size[index].merge(part.latency_by_size[index]);
}

}  // namespace harness
