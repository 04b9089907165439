#include "harness/runner/group_run.hpp"

#include <algorithm>
#include <numeric>

#include "harness/load/request.hpp"
#include "harness/report/case_summary.hpp"
#include "harness/report/metrics.hpp"
#include "harness/runner/slo_search.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

/// Below this, page granularity swamps the memory of the idle connections.
constexpr std::size_t fewest_idle_to_weigh = 100;

/// Below 2^63, which an agent can read.
std::uint64_t draw_seed(Random& random) { return random() >> 1U; }

/// The window in which `rate` gives enough samples for p99, or for the goal's percentile if that is higher.
nanoseconds window_for(const Method& method, std::optional<double> rate) {
    if (method.duration) return *method.duration;
    if (!rate) return method.min_duration;
    const double percentile = std::max(99.0, method.slo ? method.slo->percentile : 0);
    return std::max(method.min_duration,
                    std::min<nanoseconds>(time_to_sample(percentile, *rate), Method::longest_window));
}

}  // namespace

GroupRun::GroupRun(const Group& group, std::span<CaseResult> results, Random& random, Progress& progress)
    : group_(group), results_(results), random_(random), progress_(progress) {
    for (const Case& one : group.cases) windows_.push_back(window_for(group.method, one.params.rate));
}

void GroupRun::prepare() {
    for (std::size_t index = 0; index < results_.size(); ++index) prepare_case(index);
}

void GroupRun::prepare_case(std::size_t index) {
    const Case& one = group_.cases[index];
    CaseResult& result = results_[index];
    if (one.target && group_.method.duration) return;

    RoundRequest request{one.params, std::min<nanoseconds>(windows_[index], Method::longest_window),
                         draw_seed(random_), true};
    std::optional<Round> pilot = attempt(index, request);
    if (!pilot) return;
    const bool has_latency = group_.is_network() || !pilot->latency.empty();
    if (has_latency && !one.params.rate) {
        windows_[index] = window_for(group_.method, find_metric("ops_per_second")->of(*pilot, result));
    }
    if (pilot->server.kernel_syscalls) result.counting_pass = std::move(pilot);

    if (one.params.idle < fewest_idle_to_weigh || one.target) return;
    request.params.idle = 0;
    request.count_syscalls = false;
    if (const auto without = attempt(index, request))
        result.anonymous_bytes_without_idle = without->server.anonymous_bytes;
}

void GroupRun::add_rounds(std::size_t count) {
    std::vector<std::size_t> order(results_.size());
    std::iota(order.begin(), order.end(), 0);
    for (std::size_t pass = 0; pass < count; ++pass) {
        std::ranges::shuffle(order, random_);
        // The cases of one pass draw the same sizes and arrivals.
        const std::uint64_t seed = draw_seed(random_);
        for (const std::size_t index : order) {
            const Case& one = group_.cases[index];
            auto round = attempt(index, {one.params, windows_[index], seed, false,
                                         group_.searches(one) ? group_.method.slo : std::nullopt});
            if (round) results_[index].rounds.push_back(std::move(*round));
            progress_.advance(estimated_round_time(group_, one));
        }
    }
}

std::optional<Round> GroupRun::attempt(std::size_t index, const RoundRequest& request) {
    CaseResult& result = results_[index];
    if (result.status != Status::ok) return std::nullopt;
    progress_.show(result.title());
    try {
        Measured measured = measure_round(group_, group_.cases[index], request);
        result.placement = std::move(measured.placement);
        return std::move(measured.round);
    } catch (const std::exception& failure) {
        result.status = Status::failed;
        result.reason = failure.what();
        return std::nullopt;
    }
}

void GroupRun::summarise() {
    for (std::size_t index = 0; index < results_.size(); ++index) {
        CaseResult& result = results_[index];
        const Case& one = group_.cases[index];
        const auto is_silent = [](const Round& round) { return round.completed == 0; };
        if (result.status == Status::ok && std::ranges::all_of(result.rounds, is_silent)) {
            result.status = Status::failed;
            result.reason = "no operation ended inside a window; raise --duration";
        }
        SizeMix mix;
        if (group_.is_network())
            mix = load::reported_mix(load::protocol_of(result.workload, one.kind == "user"), one.params);
        harness::summarise(result, mix, group_.method.slo);
    }
}

nanoseconds estimated_round_time(const Group& group, const Case& one) {
    if (one.skip) return 0ns;
    constexpr auto to_start = 15ms;
    constexpr auto per_connection = 40us;
    const std::size_t connections = group.is_network() ? one.params.connections + one.params.idle : 0;
    const nanoseconds window = to_start + Method::warm_up + window_for(group.method, one.params.rate) +
                               per_connection * static_cast<std::int64_t>(connections);
    return window * static_cast<std::int64_t>(group.searches(one) ? most_probes : 1);
}

}  // namespace harness
