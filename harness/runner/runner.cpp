#include "harness/runner/runner.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "harness/report/flags.hpp"
#include "harness/report/sentences.hpp"
#include "harness/runner/group_run.hpp"
#include "harness/runner/interrupt.hpp"

namespace harness {
namespace {

void add_cases(Report& report, const Group& group, std::size_t number) {
    for (const Case& one : group.cases) {
        CaseResult& result = report.cases.emplace_back();
        result.workload = group.workload->name;
        result.backend = one.backend;
        result.label = one.label;
        result.kind = one.kind;
        result.group = number;
        result.group_label = group.label;
        result.params = one.values;
        result.status = one.skip ? Status::skipped : Status::ok;
        result.reason = one.skip;
    }
}

/// `first` is the position of the group's first case in the list that the pairs refer to.
void add_pairs(std::vector<Pair>& pairs, const Group& group, std::size_t first) {
    for (std::size_t index = 0; index < group.cases.size(); ++index) {
        for (const std::size_t baseline : group.cases[index].baselines)
            pairs.push_back({first + index, first + baseline});
    }
}

bool gate_wants_more(const Gate& gate, const Group& group, std::span<const CaseResult> results) {
    std::vector<Pair> pairs;
    add_pairs(pairs, group, 0);
    return judge(gate, results, pairs, compare_pairs(results, pairs), {}).wants_more_rounds;
}

void measure_group(GroupRun& run, const Group& group, std::span<const CaseResult> results,
                   const std::optional<Gate>& gate) {
    constexpr int most_extensions = 4;
    run.prepare();
    run.add_rounds(group.rounds());
    run.summarise();
    if (!gate || group.method.rounds) return;
    for (int extension = 0; extension < most_extensions && gate_wants_more(*gate, group, results);
         ++extension) {
        run.add_rounds(group.rounds());
        run.summarise();
    }
}

/// The rounds that a case has finished are kept.
void abandon(std::span<CaseResult> results) {
    for (CaseResult& result : results) {
        if (result.status != Status::ok) continue;
        if (result.rounds.empty()) result.status = Status::skipped;
        result.reason = "the run was interrupted";
    }
}

void measure_groups(const Plan& plan, const std::optional<Gate>& gate, Report& report) {
    Random random(plan.suite.seed.value_or(0));
    Progress progress(estimated_time(plan));
    std::span<CaseResult> rest = report.cases;
    for (const Group& group : plan.groups) {
        const std::span results = rest.first(group.cases.size());
        rest = rest.subspan(results.size());
        GroupRun run(group, results, random, progress);
        try {
            if (interrupting_signal() != 0) throw Interrupted{};
            measure_group(run, group, results, gate);
        } catch (const Interrupted&) {
            report.partial = true;
            abandon(results);
            run.summarise();
        }
    }
}

}  // namespace

Report run_plan(const Plan& plan, const std::optional<Gate>& gate) {
    const auto start = std::chrono::steady_clock::now();
    const StealWatch steal;
    Report report;
    report.started = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
    report.environment = read_environment();
    report.suite = plan.suite;
    std::vector<Pair> pairs;
    for (std::size_t number = 0; number < plan.groups.size(); ++number) {
        add_pairs(pairs, plan.groups[number], report.cases.size());
        add_cases(report, plan.groups[number], number);
    }

    measure_groups(plan, gate, report);

    report.elapsed = std::chrono::steady_clock::now() - start;
    report.environment.steal_share = steal.share();
    report.comparisons = compare_pairs(report.cases, pairs);
    if (gate)
        report.gate =
            judge(*gate, report.cases, pairs, report.comparisons, missing_cases(plan, report)).result;
    for (const Flag& flag : flags()) {
        const auto carries_it = [&](const CaseResult& result) { return has_flag(result, flag.name); };
        if (std::ranges::any_of(report.cases, carries_it)) report.flags[flag.name] = flag.meaning;
    }
    report.summary = closing_sentences(report);
    return report;
}

std::vector<std::string> missing_cases(const Plan& plan, const Report& report) {
    std::vector<std::string> missing;
    auto result = report.cases.begin();
    for (const Group& group : plan.groups) {
        for (const Case& one : group.cases) {
            const bool excused = one.skip && !one.named;
            if (result->reason && !excused) missing.push_back(result->title() + " did not finish.");
            ++result;
        }
    }
    return missing;
}

std::chrono::nanoseconds estimated_time(const Group& group) {
    std::chrono::nanoseconds pass{};
    for (const Case& one : group.cases) pass += estimated_round_time(group, one);
    return pass * static_cast<std::int64_t>(group.rounds() + 1);
}

std::chrono::nanoseconds estimated_time(const Plan& plan) {
    std::chrono::nanoseconds total{};
    for (const Group& group : plan.groups) total += estimated_time(group);
    return total;
}

}  // namespace harness
