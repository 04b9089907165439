#include "harness/report/sentences.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "harness/plan/text.hpp"
#include "harness/plan/units.hpp"
#include "harness/report/comparisons.hpp"
#include "harness/report/flags.hpp"

namespace harness {
namespace {

using Sentences = std::vector<std::string>;

/// The metric that a case's load is set up to show, and its name in a sentence.
std::pair<std::string, std::string> headline(const CaseResult& result) {
    if (result.metric("slo_ops_per_second")) return {"slo_ops_per_second", "the rate that holds the goal"};
    if (result.params.contains("rate") || result.workload == "idle")
        return {"cpu_ns_per_op", "CPU per operation"};
    if (result.workload == "sleep" || result.workload == "wake") return {"latency_p50_ns", "median latency"};
    return {"ops_per_second", "throughput"};
}

std::string outcome_phrase(Verdict verdict, const std::vector<std::string>& names) {
    constexpr std::array one{"wins", "loses", "ties", "is too close or too noisy to call"};
    constexpr std::array many{"win", "lose", "tie", "are too close or too noisy to call"};
    return join(names) + " " + (names.size() == 1 ? one : many).at(static_cast<std::size_t>(verdict));
}

/// For each case, its headline comparison against the hardest of its baselines, so that no win over one peer
/// hides a loss to another. Baselines of another kind than the first, such as floors, are left to the tables.
std::map<std::size_t, const Comparison*> hardest_comparisons(const Report& report) {
    std::map<std::size_t, const Comparison*> hardest;
    std::set<std::size_t> rivals;
    for (const Comparison& one : report.comparisons) {
        if (one.metric != headline(report.cases[one.case_index]).first) continue;
        if (one.backend != one.baseline) rivals.insert(one.baseline_index);
        const Comparison*& best = hardest.try_emplace(one.case_index, &one).first->second;
        const bool same_kind =
            report.cases[one.baseline_index].kind == report.cases[best->baseline_index].kind;
        if (same_kind && one.backend != one.baseline && slowdown_of(one).median > slowdown_of(*best).median)
            best = &one;
    }
    std::erase_if(hardest, [&](const auto& entry) {
        return rivals.contains(entry.first) || is_overruled(*entry.second);
    });
    return hardest;
}

void add_verdicts(const Report& report, Sentences& sentences) {
    std::map<std::size_t, std::map<Verdict, std::vector<std::string>>> by_baseline;
    for (const auto& [index, comparison] : hardest_comparisons(report)) {
        by_baseline[comparison->baseline_index][comparison->verdict].push_back(
            fmt::format("{} ({})", report.cases[index].label, times(comparison->ratio.median)));
    }
    for (const auto& [index, outcomes] : by_baseline) {
        const CaseResult& baseline = report.cases[index];
        std::vector<std::string> phrases;
        for (const auto& [verdict, names] : outcomes) phrases.push_back(outcome_phrase(verdict, names));
        sentences.push_back(fmt::format("{}: in {} against {}, {}.", baseline.group_label,
                                        headline(baseline).second, baseline.label, join(phrases, "; ")));
    }
}

/// A wait policy trades one cost for another, so all of them are named together, against its last baseline:
/// the same back end without the policy, where that ran.
void add_policy_trades(const Report& report, Sentences& sentences) {
    std::map<std::size_t, std::pair<std::size_t, std::vector<std::string>>> trades;
    for (const Comparison& comparison : report.comparisons) {
        const auto policy = comparison.params.find("policy");
        const Metric& metric = *find_metric(comparison.metric);
        if (policy == comparison.params.end() || policy->second == Value("balanced") ||
            metric.kind != Metric::Kind::cost)
            continue;
        if (comparison.workload == "idle") continue;  // There is nothing to trade.
        auto& [baseline, phrases] = trades[comparison.case_index];
        if (std::exchange(baseline, comparison.baseline_index) != comparison.baseline_index) phrases.clear();
        const char* doubt = comparison.verdict == Verdict::inconclusive ? " (inconclusive)" : "";
        phrases.push_back(metric.heading + " " + times(comparison.ratio.median) + doubt);
    }
    for (const auto& [index, trade] : trades) {
        sentences.push_back(fmt::format("Gain and cost of {}, against {}: {}.", report.cases[index].title(),
                                        report.cases[trade.first].label, join(trade.second)));
    }
}

std::string goal_phrase(const CaseResult& result) {
    if (const auto rate = result.metric("slo_ops_per_second")) {
        if (rate->median == 0) return result.label + " holds it at none of the rates tried";
        return fmt::format("{} holds it {} {}/s", result.label,
                           result.slo->at_least ? "at least to" : "up to", rounded_number(rate->median));
    }
    if (!result.slo->met) return result.label + " has too few samples to tell";
    return result.label + (*result.slo->met ? " met it" : " missed it");
}

void add_goals(const Report& report, Sentences& sentences) {
    std::map<std::pair<std::size_t, std::string>, std::vector<std::string>> by_group;
    for (const CaseResult& result : report.cases) {
        if (result.slo) by_group[{result.group, result.group_label}].push_back(goal_phrase(result));
    }
    for (const auto& [group, phrases] : by_group)
        sentences.push_back(fmt::format("{}: {}.", group.second, join(phrases, "; ")));
}

void add_cautions(const Report& report, Sentences& sentences) {
    for (const Flag& flag : flags()) {
        const auto count =
            std::ranges::count_if(report.cases, [&](const auto& one) { return has_flag(one, flag.name); });
        if (count == 0) continue;
        sentences.push_back(fmt::format("{} of {} cases flagged {}: {}.", count, report.cases.size(),
                                        flag.name, flag.meaning));
    }
    const auto uncounted = [](const CaseResult& one) {
        return one.metric("cpu_ns_per_op") && !one.syscall_source;
    };
    if (std::ranges::any_of(report.cases, uncounted)) {
        sentences.emplace_back(
            "Some system calls could not be counted: the kernel's tracepoint needs root, and tracefs "
            "mounted at /sys/kernel/tracing.");
    }
    constexpr double notable_steal = 0.02;
    if (report.environment.steal_share > notable_steal) {
        sentences.push_back(fmt::format("The hypervisor took {:.0f}% of the CPU time.",
                                        100 * *report.environment.steal_share));
    }
    const std::set<std::string> optimised{"Release", "RelWithDebInfo"};
    if (!optimised.contains(report.environment.build_type))
        sentences.emplace_back("This build is not optimised for speed.");
}

void add_absences(const Report& report, Sentences& sentences) {
    for (const Status status : {Status::failed, Status::skipped}) {
        const auto count = std::ranges::count(report.cases, status, &CaseResult::status);
        if (count == 0) continue;
        sentences.push_back(fmt::format("{} of {} cases {}.", count, report.cases.size(),
                                        status == Status::failed ? "failed" : "skipped"));
    }
    if (report.partial) sentences.emplace_back("The run was interrupted, so this report is partial.");
}

}  // namespace

std::vector<std::string> closing_sentences(const Report& report) {
    Sentences sentences;
    add_goals(report, sentences);
    add_verdicts(report, sentences);
    add_policy_trades(report, sentences);
    add_cautions(report, sentences);
    add_absences(report, sentences);
    if (report.gate) std::ranges::move(gate_sentences(*report.gate), std::back_inserter(sentences));
    return sentences;
}

std::vector<std::string> gate_sentences(const GateResult& gate) {
    constexpr std::array outcomes{"passed", "tripped", "could not judge"};
    Sentences sentences = gate.findings;
    sentences.push_back(fmt::format("The gate at {:g}% {}.", 100 * gate.limit,
                                    outcomes.at(static_cast<std::size_t>(gate.outcome))));
    return sentences;
}

std::string times(double ratio) {
    return ratio >= 0.1 && ratio < 10 ? fmt::format("{:.2f}x", ratio) : rounded_number(ratio) + "x";
}

}  // namespace harness
