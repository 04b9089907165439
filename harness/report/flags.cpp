#include "harness/report/flags.hpp"

#include <algorithm>

namespace harness {
namespace {

bool is_client_bound(const CaseResult& result) {
    const auto useful = result.metric("client_useful_share");
    return useful && useful->median >= client_bound_share;
}

bool missed_rate(const CaseResult& result) {
    // A reply that crosses the window's edge matters only where there are few.
    constexpr double edge_requests = 2;
    double expected = 0;
    double completed = 0;
    for (const Round& round : result.rounds) {
        expected += achieved_share * static_cast<double>(round.offered.value_or(0)) - edge_requests;
        completed += static_cast<double>(round.completed);
    }
    return completed < expected;
}

/// A generator that stalls is late only with the requests that had room to go, so one long lag counts too.
bool is_stalled(const Round& round) {
    constexpr std::uint64_t late_ns = 100'000;
    const auto enough_for_p99 = static_cast<std::uint64_t>(round.window.count() / 100);
    return round.send_lag.quantile(0.99) > late_ns ||
           round.send_lag.max() > std::max(late_ns, enough_for_p99);
}

bool is_noisy(const CaseResult& result) {
    constexpr double widest = 1.25;
    const auto speed = result.metric("ops_per_second");
    return speed && result.rounds.size() >= fewest_rounds && speed->high > widest * speed->low;
}

template <class Holds>
bool any_round(const CaseResult& result, Holds holds) {
    return std::ranges::any_of(result.rounds, holds);
}

}  // namespace

std::span<const Flag> flags() {
    using Result = const CaseResult&;
    static const std::vector<Flag> all{
        {"client-bound",
         "the load generator was busy, so the server may be faster than shown and a tie proves nothing; add "
         "--client-threads or --client-via, or compare CPU at a fixed --rate",
         false, is_client_bound},
        {"shared-cpus",
         "there were too few CPUs to pin each busy thread to its own, so there is no verdict; "
         "allow more CPUs or use fewer threads",
         true, [](Result result) { return result.placement.shared_cpus; }},
        {"throttled",
         "a cgroup quota allows less CPU than the case needs, so there is no verdict; raise the quota", true,
         [](Result result) { return result.placement.throttled; }},
        {"few-rounds", "fewer than 6 rounds give no 95% interval and no verdict; raise --rounds", true,
         [](Result result) { return result.rounds.size() < fewest_rounds; }},
        {"interrupted", "the run was interrupted, so there are fewer rounds than planned", false,
         [](Result result) { return result.reason.has_value(); }},
        {"few-samples", "rounds had too few samples for p99; raise --duration", false,
         [](Result result) { return result.metric("latency_max_ns") && !result.metric("latency_p99_ns"); }},
        {"rate-missed",
         "less than 95% of the offered rate was achieved, so latency is time in a growing queue; "
         "lower --rate",
         false, missed_rate},
        {"stalled",
         "in some round the generator fell behind for long enough to raise that round's p99; the medians are "
         "affected only if most rounds were",
         false, [](Result result) { return any_round(result, is_stalled); }},
        {"unanswered", "some requests were never answered, and are not in the latencies", false,
         [](Result result) {
             return any_round(result, [](const Round& round) { return round.unanswered > round.lost; });
         }},
        {"datagrams-lost", "some datagrams got no reply, and are not in the latencies", false,
         [](Result result) { return any_round(result, [](const Round& round) { return round.lost > 0; }); }},
        {"noisy", "throughput varied widely between rounds; trust the paired ratios, or raise --rounds",
         false, is_noisy},
        {"epoll-generator",
         "io_uring is denied to the load generator, whose epoll loop can hide a fast server's lead", false,
         [](Result result) { return result.placement.generator == "epoll"; }},
    };
    return all;
}

std::vector<std::string> flags_of(const CaseResult& result) {
    std::vector<std::string> names;
    for (const Flag& flag : flags()) {
        if (flag.applies(result)) names.push_back(flag.name);
    }
    return names;
}

bool has_flag(const CaseResult& result, std::string_view name) {
    return std::ranges::count(result.flags, name) > 0;
}

}  // namespace harness
