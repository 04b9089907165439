#include "harness/report/case_summary.hpp"

#include <algorithm>
#include <array>

#include "harness/report/flags.hpp"
#include "harness/report/metrics.hpp"

namespace harness {
namespace {

/// Whether the generator, and not the server, set the limit that a search found.
bool generator_gave_out(const Round& round) {
    const SloProbe* lowest_miss = nullptr;
    for (const SloProbe& probe : round.slo_probes) {
        if (!probe.held && (lowest_miss == nullptr || probe.rate < lowest_miss->rate)) lowest_miss = &probe;
    }
    return lowest_miss == nullptr ? !round.slo_probes.empty() : lowest_miss->client_bound;
}

std::vector<CurvePoint> curve_of(const Histogram& latency) {
    constexpr auto percentiles = std::to_array<double>(
        {1, 10, 25, 50, 75, 90, 95, 98, 99, 99.5, 99.8, 99.9, 99.95, 99.98, 99.99, 99.995, 99.998, 99.999});
    std::vector<CurvePoint> curve;
    for (const double point : percentiles) {
        if (const auto value = percentile_of(latency, point)) curve.push_back({point, *value});
    }
    if (!latency.empty()) curve.push_back({100, latency.max()});
    return curve;
}

std::vector<SizeLatency> by_size(const std::vector<Round>& rounds, const SizeMix& mix) {
    std::vector<SizeLatency> sizes;
    for (std::size_t index = 0; index < mix.size(); ++index) {
        Histogram all;
        for (const Round& round : rounds) all.merge(round.latency_by_size.at(index));
        sizes.push_back({mix[index].bytes, all.count(), percentile_of(all, 50), percentile_of(all, 99),
                         percentile_of(all, 99.9), all.empty() ? std::nullopt : std::optional(all.max())});
    }
    return sizes;
}

SloResult judge(const Slo& goal, const CaseResult& result, const Histogram& latency) {
    std::uint64_t unanswered = 0;
    for (const Round& round : result.rounds) unanswered += round.unanswered;
    const auto limited = static_cast<std::size_t>(std::ranges::count_if(result.rounds, generator_gave_out));
    return {goal.percentile, goal.limit,
            result.params.contains("rate") ? holds(goal, latency, unanswered) : std::nullopt,
            2 * limited >= result.rounds.size()};
}

}  // namespace

std::optional<bool> holds(const Slo& goal, Histogram latency, std::uint64_t unanswered) {
    const auto limit_ns = static_cast<std::uint64_t>(goal.limit.count());
    latency.record(2 * limit_ns, unanswered);
    const auto reached = percentile_of(latency, goal.percentile);
    return reached ? std::optional(*reached <= limit_ns) : std::nullopt;
}

void summarise(CaseResult& result, const SizeMix& mix, const std::optional<Slo>& goal) {
    const bool ok = result.status == Status::ok;
    for (const Metric& metric : metrics()) {
        const std::vector<double> samples = samples_of(metric, result);
        const bool known = ok && 2 * samples.size() > result.rounds.size();
        result.metrics[metric.name] = known ? std::optional(estimate_median(samples)) : std::nullopt;
    }
    if (!ok) return;

    Histogram latency;
    for (const Round& round : result.rounds) latency.merge(round.latency);
    result.latency_curve = curve_of(latency);
    result.latency_by_size = by_size(result.rounds, mix);
    if (goal) result.slo = judge(*goal, result, latency);
    if (result.metric("syscalls_per_op")) result.syscall_source = result.counting_pass ? "kernel" : "own";
    result.flags = flags_of(result);
}

}  // namespace harness
