// What the runner decides without starting a process.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "harness/runner/placement.hpp"
#include "harness/runner/slo_search.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;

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

}  // namespace
}  // namespace harness
