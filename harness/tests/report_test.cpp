// What a report makes of its rounds: verdicts, flags and goals, and their layout.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "harness/measure/random.hpp"
#include "harness/report/case_summary.hpp"
#include "harness/report/flags.hpp"
#include "harness/report/gate.hpp"
#include "harness/report/table.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;

/// A case that takes `slowdown` times the usual time, give or take `noise`.
CaseResult simulated(double slowdown, double noise, Random& random, double useful_share = 0.5) {
    CaseResult result;
    for (int index = 0; index < 20; ++index) {
        Round& round = result.rounds.emplace_back();
        round.window = 100ms;
        round.completed = std::llround(1e5 / slowdown * std::exp(noise * std::normal_distribution()(random)));
        round.useful_share = useful_share;
    }
    summarise(result, {}, {});
    return result;
}

/// How many of 200 runs, each of `count` pairs, reach the verdict at least once.
int runs_with(Verdict verdict, double slowdown, double noise, std::size_t count) {
    Random random(1);
    int runs = 0;
    for (int run = 0; run < 200; ++run) {
        std::vector<CaseResult> cases;
        std::vector<Pair> pairs;
        for (std::size_t index = 0; index < count; ++index) {
            cases.push_back(simulated(slowdown, noise, random));
            cases.push_back(simulated(1, noise, random));
            pairs.push_back({2 * index, 2 * index + 1});
        }
        runs += std::ranges::count(compare_pairs(cases, pairs), verdict, &Comparison::verdict) > 0 ? 1 : 0;
    }
    return runs;
}

TEST(Verdicts, ManyComparisonsOfEqualsSeldomFindAWinner) {
    EXPECT_LE(runs_with(Verdict::better, 1, 0.3, 30) + runs_with(Verdict::worse, 1, 0.3, 30), 10);
}

TEST(Verdicts, ATenthSlowerIsFoundAndAHundredthIsATie) {
    EXPECT_GE(runs_with(Verdict::worse, 1.1, 0.03, 1), 180);
    EXPECT_EQ(runs_with(Verdict::same, 1.01, 0.001, 1), 200);
}

TEST(Verdicts, AClientBoundTieIsNoTieAndPassesNoGate) {
    Random random(1);
    const std::vector cases{simulated(1, 0, random, 0.99), simulated(1, 0, random)};
    const std::vector<Pair> pairs{{0, 1}};
    const auto comparisons = compare_pairs(cases, pairs);
    EXPECT_EQ(cases[0].flags, Names{"client-bound"});
    EXPECT_EQ(comparisons.at(0).verdict, Verdict::inconclusive);
    EXPECT_EQ(status_of(judge(parse_gate("10%", {}), cases, pairs, comparisons, {}).result), 3);
}

TEST(Verdicts, ANoisyGateAsksForMoreRounds) {
    Random random(1);
    std::vector cases{simulated(1, 0, random), simulated(1, 0, random)};
    bool fast = false;
    for (Round& round : cases[0].rounds) round.completed = std::exchange(fast, !fast) ? 150'000 : 70'000;
    const std::vector<Pair> pairs{{0, 1}};
    const Judgement judgement = judge(parse_gate("1%", {}), cases, pairs, compare_pairs(cases, pairs), {});
    EXPECT_EQ(judgement.result.outcome, GateResult::Outcome::undecided);
    EXPECT_TRUE(judgement.wants_more_rounds);
}

TEST(Verdicts, AGateOnAMetricThatIsZeroDoesNotAskForLongerWindows) {
    Random random(1);
    CaseResult result = simulated(1, 0, random);
    for (Round& round : result.rounds) {
        round.server.window = round.window;
        round.server.wakeups = 0;
    }
    summarise(result, {}, {});
    const std::vector cases{result, result};
    const std::vector<Pair> pairs{{0, 1}};
    const Gate gate = parse_gate("10%", {"wakeups_per_op"});
    const GateResult outcome = judge(gate, cases, pairs, compare_pairs(cases, pairs), {}).result;
    EXPECT_EQ(status_of(outcome), 3);
    EXPECT_TRUE(outcome.findings.at(0).ends_with("has no ratio; choose another --metric."));
}

TEST(Flags, OneLongLagIsAStall) {
    Random random(1);
    CaseResult result = simulated(1, 0, random);
    result.rounds[3].send_lag.record(2000, 10'000);
    EXPECT_EQ(flags_of(result), Names{});
    result.rounds[3].send_lag.record(50ms);
    EXPECT_EQ(flags_of(result), Names{"stalled"});
}

TEST(Goals, AnUnansweredRequestIsLate) {
    Histogram latency;
    latency.record(1000, 1000);
    EXPECT_EQ(holds({99, 1ms}, latency, 0), true);
    EXPECT_EQ(holds({99, 1ms}, latency, 20), false);
    EXPECT_EQ(holds({99.9, 1ms}, latency, 0), std::nullopt);
}

TEST(Tables, AlignWideLetters) {
    const Table table{{"name", "unused", "n"}, {{"\uc11c\ubc84", "", "10"}, {"a", "", ""}}, 3};
    EXPECT_EQ(format_table(table, Style::terminal), "  name   n\n  \uc11c\ubc84  10\n  a      -\n\n");
}

}  // namespace
}  // namespace harness
