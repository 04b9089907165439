#include "harness/report/metrics.hpp"

#include <algorithm>
#include <array>

#include "harness/plan/units.hpp"
#include "harness/report/flags.hpp"

namespace harness {
namespace {

using Count = std::optional<std::uint64_t>;
using Number = std::optional<double>;
using enum Metric::Kind;

Number number(Count count) { return count ? Number(static_cast<double>(*count)) : std::nullopt; }

Number per_second(Count count, std::chrono::nanoseconds window) {
    if (!count || window.count() <= 0) return std::nullopt;
    return static_cast<double>(*count) / std::chrono::duration<double>(window).count();
}

Number ratio(Number above, Number below) {
    return above && below > 0 ? Number(*above / *below) : std::nullopt;
}

template <auto Member>
Number load_rate(const Round& round, const CaseResult& /*unused*/) {
    return per_second(round.*Member, round.window);
}

template <auto Member>
Number load_count(const Round& round, const CaseResult& /*unused*/) {
    return round.useful_share ? number(round.*Member) : std::nullopt;
}

template <auto Member>
Number server_rate(const Round& round, const CaseResult& /*unused*/) {
    return per_second(round.server.*Member, round.server.window);
}

/// The server's window and the generator's differ by a message or two, so each count is first made a rate.
template <auto Member>
Number per_op(const Round& round, const CaseResult& result) {
    return ratio(server_rate<Member>(round, result), load_rate<&Round::completed>(round, result));
}

template <auto Member, int PerMille>
Number percentile(const Round& round, const CaseResult& /*unused*/) {
    return number(percentile_of(round.*Member, PerMille / 10.0));
}

Number largest_latency(const Round& round, const CaseResult& /*unused*/) {
    return round.latency.empty() ? std::nullopt : number(round.latency.max());
}

Number syscalls(const Round& round, const CaseResult& result) {
    return result.counting_pass ? per_op<&Usage::kernel_syscalls>(*result.counting_pass, result)
                                : per_op<&Usage::own_syscalls>(round, result);
}

Number cores(const Round& round, const CaseResult& result) {
    return ratio(server_rate<&Usage::cpu_ns>(round, result), 1e9);
}

Number byte_rate(const Round& round, const CaseResult& result) {
    return round.useful_share ? load_rate<&Round::bytes>(round, result) : std::nullopt;
}

Number bytes_per_idle(const Round& round, const CaseResult& result) {
    const auto idle = result.params.find("idle");
    const Number with = number(round.server.anonymous_bytes);
    const Number without = number(result.anonymous_bytes_without_idle);
    if (!with || !without || idle == result.params.end()) return std::nullopt;
    return ratio(std::max(0.0, *with - *without), std::get<double>(idle->second));
}

Number slo_rate(const Round& round, const CaseResult& /*unused*/) {
    if (round.slo_probes.empty()) return std::nullopt;
    double highest = 0;
    for (const SloProbe& probe : round.slo_probes) {
        if (probe.held) highest = std::max(highest, probe.rate);
    }
    return highest;
}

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
        if (const Count value = percentile_of(latency, point)) curve.push_back({point, *value});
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
                         percentile_of(all, 99.9), all.empty() ? Count() : all.max()});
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

std::span<const Metric> metrics() {
    static const std::vector<Metric> all{
        {"ops_per_second", "ops/s", rate, rounded_number, load_rate<&Round::completed>},
        {"offered_per_second", "offered/s", fact, rounded_number, load_rate<&Round::offered>},
        {"slo_ops_per_second", "ops/s at goal", rate, rounded_number, slo_rate},
        {"bytes_per_second", "bytes/s", fact, rounded_bytes, byte_rate},
        {"latency_p50_ns", "p50", cost, rounded_duration, percentile<&Round::latency, 500>},
        {"latency_p99_ns", "p99", cost, rounded_duration, percentile<&Round::latency, 990>},
        {"latency_p999_ns", "p99.9", fact, rounded_duration, percentile<&Round::latency, 999>},
        {"latency_max_ns", "max", fact, rounded_duration, largest_latency},
        {"cpu_ns_per_op", "CPU/op", cost, rounded_duration, per_op<&Usage::cpu_ns>},
        {"cpu_cores", "cores", fact, rounded_number, cores},
        {"wakeups_per_op", "wakeups/op", cost, rounded_number, per_op<&Usage::wakeups>},
        {"wakeups_per_second", "wakeups/s", fact, rounded_number, server_rate<&Usage::wakeups>},
        {"loop_turns_per_op", "turns/op", fact, rounded_number, per_op<&Usage::loop_turns>},
        {"syscalls_per_op", "syscalls/op", fact, rounded_number, syscalls},
        {"own_syscalls_per_op", "own syscalls/op", fact, rounded_number, per_op<&Usage::own_syscalls>},
        {"peak_rss_bytes", "RSS", fact, rounded_bytes,
         [](const Round& round, const CaseResult&) { return number(round.server.peak_rss_bytes); }},
        {"bytes_per_idle_connection", "per idle", fact, rounded_bytes, bytes_per_idle},
        {"send_lag_p99_ns", "send lag p99", fact, rounded_duration, percentile<&Round::send_lag, 990>},
        {"client_useful_share", "client busy", fact, rounded_number,
         [](const Round& round, const CaseResult&) { return round.useful_share; }},
        {"unanswered", "unanswered", fact, rounded_number, load_count<&Round::unanswered>},
        {"lost", "lost", fact, rounded_number, load_count<&Round::lost>},
    };
    return all;
}

const Metric* find_metric(std::string_view name) {
    const auto all = metrics();
    const auto found = std::ranges::find(all, name, &Metric::name);
    return found == all.end() ? nullptr : &*found;
}

std::vector<double> samples_of(const Metric& metric, const CaseResult& result) {
    std::vector<double> samples;
    for (const Round& round : result.rounds) {
        if (const Number sample = metric.of(round, result)) samples.push_back(*sample);
    }
    return samples;
}

std::optional<bool> holds(const Slo& goal, Histogram latency, std::uint64_t unanswered) {
    const auto limit_ns = static_cast<std::uint64_t>(goal.limit.count());
    latency.record(2 * limit_ns, unanswered);
    const Count reached = percentile_of(latency, goal.percentile);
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
