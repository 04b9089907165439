#include "harness/report/comparisons.hpp"

#include <algorithm>
#include <cmath>

#include "harness/report/flags.hpp"

namespace harness {
namespace {

constexpr std::string_view reason_noise = "the interval is too wide";
constexpr std::string_view reason_chance = "among this many comparisons, it may be chance";
constexpr std::string_view reason_client_bound = "a tie while client-bound";

std::vector<double> round_ratios(const Metric& metric, const CaseResult& subject,
                                 const CaseResult& baseline) {
    std::vector<double> ratios;
    for (std::size_t index = 0; index < std::min(subject.rounds.size(), baseline.rounds.size()); ++index) {
        const auto above = metric.of(subject.rounds[index], subject);
        const auto below = metric.of(baseline.rounds[index], baseline);
        if (above && below) ratios.push_back(*above == *below ? 1 : *above / *below);
    }
    return ratios;
}

bool is_lower_bound(const CaseResult& result) { return result.slo && result.slo->at_least; }

void decide(Comparison& comparison, const Evidence& evidence, double threshold) {
    const Estimate slowdown = slowdown_of(comparison);
    const bool clears_band = slowdown.low > tie_band || slowdown.high < 1 / tie_band;
    if (evidence.objection) {
        comparison.reason = evidence.objection;
    } else if (clears_band && evidence.p_value <= threshold) {
        comparison.verdict = slowdown.median > 1 ? Verdict::worse : Verdict::better;
    } else if (slowdown.low < 1 / tie_band || slowdown.high > tie_band) {
        comparison.reason = clears_band ? reason_chance : reason_noise;
    } else if (evidence.client_bound) {
        comparison.reason = reason_client_bound;
    } else {
        comparison.verdict = Verdict::same;
    }
}

}  // namespace

bool is_overruled(const Comparison& comparison) {
    const auto& reason = comparison.reason;
    return reason && reason != reason_noise && reason != reason_chance && reason != reason_client_bound;
}

Evidence make_evidence(std::span<const CaseResult> cases, Pair pair, const Metric& metric, const Ratio& ratio,
                       std::size_t rounds) {
    const CaseResult& subject = cases[pair.subject];
    const CaseResult& baseline = cases[pair.baseline];
    Evidence evidence;
    evidence.comparison = {
        subject.workload, subject.params, subject.backend, baseline.backend,      pair.subject,
        pair.baseline,    metric.name,    ratio.estimate,  Verdict::inconclusive, {}};
    evidence.p_value = ratio.p_value;
    evidence.client_bound = has_flag(subject, "client-bound") || has_flag(baseline, "client-bound");
    if (rounds < fewest_rounds) evidence.objection = "too few rounds have it";
    if (metric.name == "slo_ops_per_second" &&
        is_lower_bound(ratio.estimate.median > 1 ? baseline : subject)) {
        evidence.objection = "the lower rate is only a lower bound";
    }
    for (const Flag& flag : flags()) {
        if (flag.voids_verdicts && (has_flag(subject, flag.name) || has_flag(baseline, flag.name))) {
            evidence.objection = "flagged " + flag.name;
        }
    }
    return evidence;
}

std::vector<Comparison> give_verdicts(const std::vector<Evidence>& family) {
    std::vector<double> p_values;
    for (const Evidence& evidence : family) {
        if (!evidence.objection) p_values.push_back(evidence.p_value);
    }
    const double threshold = significance_threshold(p_values);
    std::vector<Comparison> comparisons;
    for (const Evidence& evidence : family)
        decide(comparisons.emplace_back(evidence.comparison), evidence, threshold);
    return comparisons;
}

std::vector<Comparison> compare_pairs(std::span<const CaseResult> cases, std::span<const Pair> pairs) {
    std::vector<Evidence> family;
    for (const Pair pair : pairs) {
        const CaseResult& subject = cases[pair.subject];
        const CaseResult& baseline = cases[pair.baseline];
        for (const Metric& metric : metrics()) {
            if (metric.kind == Metric::Kind::fact || !subject.metric(metric.name) ||
                !baseline.metric(metric.name))
                continue;
            const std::vector<double> ratios = round_ratios(metric, subject, baseline);
            if (ratios.empty()) continue;
            const Ratio ratio = paired_ratio(ratios);
            // A baseline that is often zero, as wakeups are under load, has no ratio.
            if (baseline.metric(metric.name)->median == 0 || !std::isfinite(ratio.estimate.high)) continue;
            family.push_back(make_evidence(cases, pair, metric, ratio, ratios.size()));
        }
    }
    return give_verdicts(family);
}

Estimate slowdown_of(const Comparison& comparison) {
    const Estimate& ratio = comparison.ratio;
    const Metric* metric = find_metric(comparison.metric);
    const bool is_rate = metric != nullptr && metric->kind == Metric::Kind::rate;
    return is_rate ? Estimate{1 / ratio.median, 1 / ratio.high, 1 / ratio.low} : ratio;
}

}  // namespace harness
