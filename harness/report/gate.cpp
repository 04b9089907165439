#include "harness/report/gate.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "harness/plan/exit_status.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/text.hpp"
#include "harness/plan/units.hpp"
#include "harness/plan/values.hpp"
#include "harness/report/flags.hpp"

namespace harness {
namespace {

struct Findings {
    std::vector<std::string> tripped;
    std::vector<std::string> undecided;
    std::size_t judged = 0;
    bool noisy = false;
};

/// A busy generator hides a slower server from throughput, but not from its CPU per request.
bool is_masked(const Gate& gate, const Comparison& comparison, const CaseResult& subject) {
    const bool cpu_is_judged =
        std::ranges::count(gate.metrics, "cpu_ns_per_op") > 0 && subject.metric("cpu_ns_per_op");
    return comparison.metric == "ops_per_second" && has_flag(subject, "client-bound") && !cpu_is_judged;
}

void judge_one(const Gate& gate, const Comparison& comparison, const CaseResult& subject,
               const std::string& what, Findings& findings) {
    const Estimate slowdown = slowdown_of(comparison);
    const double allowed = 1 + gate.limit;
    const std::string figures =
        fmt::format("{:+.1f}% slower ({:+.1f}% to {:+.1f}%)", 100 * (slowdown.median - 1),
                    100 * (slowdown.low - 1), 100 * (slowdown.high - 1));
    ++findings.judged;
    if (is_overruled(comparison)) {
        findings.undecided.push_back(fmt::format("{} has no verdict: {}.", what, *comparison.reason));
    } else if (comparison.verdict == Verdict::worse && slowdown.median > allowed) {
        findings.tripped.push_back(fmt::format("{} is {}.", what, figures));
    } else if (slowdown.high > allowed) {
        findings.undecided.push_back(
            fmt::format("{} is {}, which is too wide to tell; raise --rounds.", what, figures));
        findings.noisy = true;
    } else if (is_masked(gate, comparison, subject)) {
        findings.undecided.push_back(fmt::format("{} was client-bound; gate on cpu as well.", what));
    }
}

/// Whether the case would have the metric, given enough samples.
bool should_have(const CaseResult& result, const std::string& metric) {
    return result.metric(metric.starts_with("latency_") ? "latency_max_ns" : metric).has_value();
}

}  // namespace

Gate parse_gate(const std::string& limit, const std::vector<std::string>& names) {
    const std::vector<std::string> usual{"ops_per_second", "cpu_ns_per_op", "latency_p99_ns"};
    std::vector<std::string> choices{"throughput", "cpu", "p99"};
    std::vector<std::string> keys = usual;
    for (const Metric& metric : metrics()) {
        if (metric.kind == Metric::Kind::fact) continue;
        choices.push_back(metric.name);
        keys.push_back(metric.name);
    }
    Gate gate{within("--fail-if-slower", [&] { return parse_percentage(limit); }), {}};
    for (const std::string& list : names) {
        for (const std::string& name : split(list, ',')) {
            gate.metrics.push_back(keys[within("--metric", [&] { return parse_choice(name, choices); })]);
        }
    }
    if (gate.metrics.empty()) gate.metrics = usual;
    return gate;
}

Judgement judge(const Gate& gate, std::span<const CaseResult> cases, std::span<const Pair> pairs,
                std::span<const Comparison> comparisons, std::vector<std::string> missing) {
    std::map<std::tuple<std::size_t, std::size_t, std::string>, const Comparison*> index;
    for (const Comparison& one : comparisons) index[{one.case_index, one.baseline_index, one.metric}] = &one;

    Findings findings{std::move(missing), {}};
    for (const Pair pair : pairs) {
        const CaseResult& subject = cases[pair.subject];
        const CaseResult& baseline = cases[pair.baseline];
        for (const std::string& metric : gate.metrics) {
            const std::string what = fmt::format("{} of {}, against {},", find_metric(metric)->heading,
                                                 subject.title(), baseline.label);
            const auto found = index.find({pair.subject, pair.baseline, metric});
            if (found != index.end()) {
                judge_one(gate, *found->second, subject, what, findings);
            } else if (subject.metric(metric) && baseline.metric(metric)) {
                findings.undecided.push_back(what + " has no ratio; choose another --metric.");
            } else if (should_have(subject, metric) && should_have(baseline, metric)) {
                findings.undecided.push_back(what + " has too few samples; raise --duration.");
            }
        }
    }
    if (findings.judged == 0 && findings.undecided.empty())
        findings.undecided.emplace_back("Nothing was compared.");

    using enum GateResult::Outcome;
    if (!findings.tripped.empty()) return {{gate.limit, tripped, findings.tripped}};
    return {{gate.limit, findings.undecided.empty() ? passed : undecided, findings.undecided},
            findings.noisy};
}

int status_of(const GateResult& result) {
    constexpr std::array statuses{exit_status::done, exit_status::failed, exit_status::undecided};
    return statuses.at(static_cast<std::size_t>(result.outcome));
}

}  // namespace harness
