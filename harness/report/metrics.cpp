#include "harness/report/metrics.hpp"

#include <algorithm>

#include "harness/plan/names.hpp"
#include "harness/plan/units.hpp"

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

const Metric* find_metric(std::string_view name) { return find_named(metrics(), name); }

std::vector<double> samples_of(const Metric& metric, const CaseResult& result) {
    std::vector<double> samples;
    for (const Round& round : result.rounds) {
        if (const Number sample = metric.of(round, result)) samples.push_back(*sample);
    }
    return samples;
}

}  // namespace harness
