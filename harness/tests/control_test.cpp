// The plan, the statistics and the verdicts, without starting any process.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "harness/measure/random.hpp"
#include "harness/plan/cases.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/limits.hpp"
#include "harness/plan/units.hpp"
#include "harness/plan/values.hpp"
#include "harness/report/flags.hpp"
#include "harness/report/gate.hpp"
#include "harness/report/table.hpp"
#include "harness/runner/placement.hpp"
#include "harness/runner/round.hpp"
#include "harness/runner/slo_search.hpp"
#include "harness/suites/suite_json.hpp"
#include "harness/suites/suites.hpp"

#include <nlohmann/json.hpp>

namespace harness {
namespace {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

TEST(Units, AreReadAsPeopleTypeThem) {
    EXPECT_EQ(parse_count("1.1k", 0, 9999), 1100U);
    EXPECT_EQ(parse_bytes("4 KiB", 0, 9999), 4096U);
    EXPECT_EQ(parse_bytes("4kB", 0, 9999), 4000U);
    EXPECT_EQ(parse_duration("1.5ms", 0ns, 1s), 1500us);
    EXPECT_EQ(parse_duration("250\u00b5s", 0ns, 1s), 250us);
    EXPECT_EQ(parse_slo("p99.9=1ms"), (Slo{99.9, 1ms}));
    EXPECT_EQ(parse_service_time("1us@3+1ms@1"), (ServiceTime{ServiceTime::Shape::bimodal, 1us, 1ms, 0.25}));
    EXPECT_EQ(parse_launcher("ssh  -i 'my key' \"\" host"), (Names{"ssh", "-i", "my key", "", "host"}));
    for (const char* text : {"", "k", "1.5", "-1", "nan", "inf", "1e999", "0x10", "4 5", "10000"}) {
        EXPECT_THROW(parse_count(text, 0, 9999), InputError) << text;
    }
}

TEST(Units, AreRoundedToThreeDigits) {
    EXPECT_EQ(rounded_number(161'800), "162k");
    EXPECT_EQ(rounded_number(999'900), "1.00M");
    EXPECT_EQ(rounded_number(0.0851), "0.0851");
    EXPECT_EQ(rounded_duration(16'440), "16.4 us");
    EXPECT_EQ(rounded_bytes(4400), "4.30 KiB");
}

RC_GTEST_PROP(Units, ExactTextParsesBack, ()) {
    const auto scale = *rc::gen::element<std::uint64_t>(1, 1000, 1024, 1'000'000);
    const std::uint64_t value = scale * *rc::gen::inRange<std::uint64_t>(0, 3'000'000);
    RC_ASSERT(parse_bytes(exact_bytes(value), 0, value) == value);
    const std::chrono::nanoseconds time(value);
    RC_ASSERT(parse_duration(exact_duration(time), 0ns, time).count() == time.count());
}

RC_GTEST_PROP(Units, AnyTextIsRefusedOrWithinTheLimits, ()) {
    const auto text = *rc::gen::container<std::string>(rc::gen::elementOf(std::string("0019..e-+@@kKiBM ")));
    try {
        const SizeMix mix = parse_size_mix(text.substr(0, *rc::gen::inRange<std::size_t>(1, 12)), 1);
        for (const auto& [bytes, weight] : mix)
            RC_ASSERT((bytes >= 1 && bytes <= limits::message_bytes && weight > 0));
        RC_ASSERT(parse_size_mix(text_of(mix), 1) == mix);
    } catch (const InputError&) {
        RC_SUCCEED("refused");
    }
}

TEST(Statistics, IntervalsAreTheTabulatedOrderStatistics) {
    for (const auto& [count, rank] :
         {std::pair{1, 1}, {6, 1}, {9, 2}, {15, 4}, {20, 6}, {100, 40}, {1000, 469}}) {
        std::vector<double> samples;
        for (int value = count; value >= 1; --value) samples.push_back(value);
        const Estimate estimate = estimate_median(samples);
        EXPECT_EQ(estimate.median, (count + 1) / 2.0);
        EXPECT_EQ(estimate.low, rank);
        EXPECT_EQ(estimate.high, count + 1 - rank);
    }
}

TEST(Statistics, TheThresholdIsBenjaminiAndHochbergs) {
    EXPECT_DOUBLE_EQ(significance_threshold({0.5, 0.001, 0.02, 0.04}), 0.025);
    EXPECT_EQ(significance_threshold({0.03, 0.5}), 0);
}

rc::Gen<std::vector<double>> some_ratios() {
    const auto ratio = rc::gen::map(rc::gen::inRange(700, 3000), [](int value) { return value / 1000.0; });
    return rc::gen::nonEmpty(rc::gen::container<std::vector<double>>(ratio));
}

RC_GTEST_PROP(Statistics, ASignificantRatioHasAnIntervalThatClearsTheBand, ()) {
    const auto [estimate, p_value] = paired_ratio(*some_ratios());
    RC_ASSERT((estimate.low <= estimate.median && estimate.median <= estimate.high));
    if (p_value <= 0.05) RC_ASSERT((estimate.low > tie_band || estimate.high < 1 / tie_band));
}

RC_GTEST_PROP(Statistics, SwappingUnpairedSamplesInvertsTheInterval, ()) {
    const auto first = *some_ratios();
    const auto second = *some_ratios();
    RC_ASSERT(
        std::abs(unpaired_ratio(first, second).estimate.low * unpaired_ratio(second, first).estimate.high -
                 1) < 1e-9);
}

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

RC_GTEST_PROP(Goals, TheSearchEndsJustBelowTheKnee, ()) {
    const double knee = *rc::gen::inRange(20'000, 200'000);
    const auto probe = [&](double rate, std::chrono::nanoseconds /*window*/) {
        Round round;
        round.latency.record(rate <= knee ? 1000 : 2'000'000, 1000);
        return round;
    };
    Round saturated;
    saturated.window = 1s;
    saturated.completed = 100'000;
    double found = 0;
    for (const SloProbe& step : search_rate({99, 1ms}, saturated, 100ms, probe)) {
        if (step.held) found = std::max(found, step.rate);
    }
    RC_ASSERT((found <= knee && found >= 0.95 * knee));
}

TEST(Generators, TheirRatesAddUpWhateverTheirWindows) {
    Round total;
    for (const auto window : {1s, 2s}) {
        Round part;
        part.window = window;
        part.completed = 1000;
        merge_rounds(total, part);
    }
    EXPECT_EQ(total.completed, 2000U);
    EXPECT_NEAR(*find_metric("ops_per_second")->of(total, {}), 1500, 0.001);
}

TEST(Placement, CpusAreSharedOnlyWithinAMachineThatHasTooFew) {
    const Host here{"",        "here", "here",
                    {4, 5, 6}, {},     {{"172.17.0.1", "172.17.0.0"}, {"10.0.0.1", "10.0.0.0"}}};
    const Host there{"",     "there", "there",
                     {4, 5}, 1.5,     {{"172.17.0.1", "172.17.0.0"}, {"10.0.0.2", "10.0.0.0"}}};
    const Seating roomy = assign_cpus(std::vector<Tenant>{{here, 2}, {here, 1}, {there, 1}});
    EXPECT_EQ(roomy.cpus, (std::vector<std::vector<int>>{{4, 5}, {6}, {4}}));
    EXPECT_FALSE(roomy.shared || roomy.throttled);
    EXPECT_TRUE(assign_cpus(std::vector<Tenant>{{here, 2}, {here, 2}}).shared);
    EXPECT_TRUE(assign_cpus(std::vector<Tenant>{{there, 2}}).throttled);
    EXPECT_EQ(choose_address(here, std::vector<Tenant>{{here, 1}}), "127.0.0.1");
    EXPECT_EQ(choose_address(here, std::vector<Tenant>{{here, 1}, {there, 1}}), "10.0.0.1");
}

Names comparisons_of(const std::string& suite) {
    Names found;
    for (const Group& group : make_plan(parse_suite(suite), {}).groups) {
        for (const Case& one : group.cases) {
            for (const std::size_t baseline : one.baselines)
                found.push_back(one.label + " / " + group.cases[baseline].label);
        }
    }
    return found;
}

TEST(Plan, TheBaselineIsAsioOrElseTheFirst) {
    EXPECT_EQ(comparisons_of(R"({"workload": "echo", "backend": "epoll,asio"})"), Names{"epoll / asio"});
    EXPECT_EQ(comparisons_of(R"({"workload": "echo", "backend": "epoll,epoll"})"), Names{"epoll #2 / epoll"});
}

TEST(Plan, APolicyMeetsPeersThatHaveNoneAndItsOwnBackEndWithoutIt) {
    EXPECT_EQ(
        comparisons_of(R"({"workload": "echo", "backend": "libuv,epoll", "policy": "balanced,latency"})"),
        (Names{"epoll / libuv", "epoll policy=latency / libuv", "epoll policy=latency / epoll"}));
}

TEST(Plan, ASweptValueCanBeTheBaseline) {
    EXPECT_EQ(comparisons_of(
                  R"({"workload": "spawn", "backend": "epoll", "threads": [1, 2], "baseline": "threads=1"})"),
              Names{"epoll threads=2 / epoll threads=1"});
}

TEST(Plan, FlagsOverrideASuiteAndRepeatsAreDropped) {
    const Plan plan =
        make_plan(load_suite("quick"), {{"workload", {"echo"}}, {"backend", {"poll"}}, {"rate", {"5k"}}});
    ASSERT_EQ(plan.groups.size(), 1U);
    EXPECT_EQ(plan.groups[0].label, "echo connections=64 rate=5000");
}

TEST(Plan, AFlagMayTakeASuitesBaselineAway) {
    const Plan plan = make_plan(load_suite("full"), {{"workload", {"fork-join"}}, {"threads", {"4"}}});
    EXPECT_EQ(plan.suite.entries.at(0).at("baseline"), Names{"tokio"});
}

TEST(Plan, BuiltInSuitesAskNoBackEndForWhatItLacks) {
    for (const auto& suite : built_in_suites) {
        for (const Group& group : make_plan(load_suite(suite.first), {}).groups) {
            for (const Case& one : group.cases) {
                EXPECT_EQ(find_backend(one.backend)->unsupported(*group.workload, one.params), std::nullopt)
                    << one.label << " on " << group.label;
            }
        }
    }
}

RC_GTEST_PROP(Suites, AStoredPlanGivesTheSamePlan, ()) {
    const Settings choices{{"connections", {"1", "64", "0.1k"}},
                           {"size", {"1", "4KiB", "64@99+1MB@1"}},
                           {"rate", {"2.5", "20k"}},
                           {"service-time", {"0", "exp:3us", "1us@2+1ms@1"}},
                           {"policy", {"latency", "efficiency"}},
                           {"backend", {"epoll", "libuv", "epoll"}}};
    Json file{{"workload", "rpc"}};
    for (const auto& [name, values] : choices) {
        const auto chosen =
            *rc::gen::container<Names>(*rc::gen::inRange<std::size_t>(0, 3), rc::gen::elementOf(values));
        if (!chosen.empty()) file[name] = chosen;
    }
    const Plan plan = make_plan(parse_suite(compact(file)), {});
    const Plan again = make_plan(parse_suite(compact(suite_to_json(plan.suite))), {});
    RC_ASSERT((again.groups == plan.groups && again.suite.seed == plan.suite.seed));
}

RC_GTEST_PROP(Suites, ADamagedFileIsReadOrRefused, (char letter)) {
    std::string text(built_in_suites.at("quick"));
    text[*rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, text.size()))] = letter;
    try {
        RC_ASSERT(!make_plan(parse_suite(text), {}).groups.empty());
    } catch (const InputError&) {
        RC_SUCCEED("refused");
    }
}

TEST(Tables, AlignWideLetters) {
    const Table table{{"name", "unused", "n"}, {{"\uc11c\ubc84", "", "10"}, {"a", "", ""}}, 1, 3};
    EXPECT_EQ(format_table(table, Style::terminal), "  name   n\n  \uc11c\ubc84  10\n  a      -\n\n");
}

}  // namespace
}  // namespace harness
