// From flags and suite files to a plan.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <nlohmann/json.hpp>

#include "harness/plan/input_error.hpp"
#include "harness/plan/limits.hpp"
#include "harness/plan/plan.hpp"
#include "harness/plan/units.hpp"
#include "harness/plan/values.hpp"
#include "harness/servers/backend.hpp"
#include "harness/suites/suite_json.hpp"
#include "harness/suites/suites.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;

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
        const SizeMix mix = parse_size_mix(text.substr(0, *rc::gen::inRange<std::size_t>(1, 12)));
        for (const auto& [bytes, weight] : mix)
            RC_ASSERT((bytes >= 1 && bytes <= limits::message_bytes && weight > 0));
        RC_ASSERT(parse_size_mix(text_of(mix)) == mix);
    } catch (const InputError&) {
        RC_SUCCEED("refused");
    }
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

TEST(Plan, AskingForAllBackEndsKeepsASuitesBaseline) {
    const Plan plan = make_plan(load_suite("quick"), {{"workload", {"spawn"}}, {"backend", {"all"}}});
    EXPECT_EQ(plan.suite.entries.at(0).at("baseline"), (Names{"tokio", "asio-native"}));
}

TEST(Plan, UdpClaimsNoIdleConnections) {
    const Plan plan =
        make_plan(parse_suite(R"({"workload": "echo", "transport": "tcp,udp", "idle": 500})"), {});
    EXPECT_EQ(plan.groups.at(0).label, "echo connections=64 idle=500");
    EXPECT_EQ(plan.groups.at(1).label, "echo connections=64 transport=udp");
}

TEST(Plan, TheNearestSettingDecidesWhetherWindowsLengthen) {
    const Suite suite = parse_suite(R"({"duration": "1s", "cases": [
        {"workload": "spawn"}, {"workload": "yield", "min-duration": "5ms"}]})");
    EXPECT_EQ(make_plan(suite, {}).groups.at(0).method.duration, 1s);
    EXPECT_EQ(make_plan(suite, {}).groups.at(1).method.duration, std::nullopt);
    EXPECT_EQ(make_plan(suite, {{"min-duration", {"5ms"}}}).groups.at(0).method.duration, std::nullopt);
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

}  // namespace
}  // namespace harness
