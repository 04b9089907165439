// What the generator sends and when, and how it counts the replies.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "harness/load/schedule.hpp"
#include "harness/load/tally.hpp"

namespace harness::load {
namespace {

using namespace std::chrono_literals;

std::vector<Request> draw(const Params& params) {
    RequestMaker maker(Protocol::rpc, params, 1);
    std::vector<Request> requests(100'000);
    std::ranges::generate(requests, [&] { return maker.make({}); });
    return requests;
}

double mean(const std::vector<Request>& requests, std::uint32_t Request::* field) {
    double sum = 0;
    for (const Request& request : requests) sum += request.*field;
    return sum / static_cast<double>(requests.size());
}

TEST(RequestMaker, DrawsSizesByWeightAndNamesTheirPlaceInTheMix) {
    Params params;
    params.reply_size = {{10, 9}, {1010, 1}};
    const auto requests = draw(params);
    EXPECT_NEAR(mean(requests, &Request::reply_size), 110, 4);
    EXPECT_EQ(reported_mix(Protocol::rpc, params), params.reply_size);
    EXPECT_TRUE(reported_mix(Protocol::echo, params).empty());
    EXPECT_TRUE(std::ranges::all_of(requests, [&](const Request& request) {
        return params.reply_size[request.size_class].bytes == request.reply_size;
    }));
}

TEST(RequestMaker, DrawsEachShapeOfServiceTime) {
    Params params;
    params.service_time = {.time = 1us};
    EXPECT_EQ(mean(draw(params), &Request::service_time_ns), 1000);
    params.service_time = {
        .shape = ServiceTime::Shape::bimodal, .time = 1us, .slow = 11us, .slow_share = 0.1};
    EXPECT_NEAR(mean(draw(params), &Request::service_time_ns), 2000, 40);
    // The draws are cut at the wire's limit of 1 s, which leaves a mean of 1 - 1/e.
    params.service_time = {.shape = ServiceTime::Shape::exponential, .time = 1s};
    EXPECT_NEAR(mean(draw(params), &Request::service_time_ns), 0.632e9, 0.005e9);
}

TEST(Schedule, EvenArrivalsDoNotDrift) {
    const Clock::time_point start(1h);
    Schedule schedule(3e6, Arrival::even, 1);
    schedule.start(start);
    for (int sent = 0; sent < 3'000'000; ++sent) schedule.advance();
    EXPECT_LT(std::chrono::abs(schedule.next() - (start + 1s)), 5ns);
}

TEST(Schedule, PoissonGapsAreExponential) {
    const Clock::time_point start(1h);
    Schedule schedule(1000, Arrival::poisson, 1);
    schedule.start(start);
    Histogram gaps;
    while (schedule.next() < start + 100s) {
        const Clock::time_point before = schedule.next();
        schedule.advance();
        gaps.record(schedule.next() - before);
    }
    EXPECT_NEAR(static_cast<double>(gaps.count()), 100'000, 1500);
    EXPECT_NEAR(static_cast<double>(gaps.quantile(0.9).value()), 1e6 * std::log(10), 5e4);
}

TEST(Schedule, SkipsAnyBacklogAtOnceAndCountsIt) {
    const Clock::time_point start(1h);
    for (const Arrival arrival : {Arrival::even, Arrival::poisson}) {
        Schedule schedule(1e8, arrival, 1);
        EXPECT_EQ(schedule.skip_to(start), 0);
        schedule.start(start);
        EXPECT_NEAR(static_cast<double>(schedule.skip_to(start + 1000s)), 1e11, 1e7);
        EXPECT_GE(schedule.next(), start + 1000s);
        EXPECT_EQ(schedule.skip_to(start + 1000s), 0);
    }
}

TEST(Tally, CountsRepliesByTheirArrivalAndLatencyByTheirStart) {
    Window window;
    Tally tally(window, Protocol::echo, {});
    window.open();
    while (Clock::now() < window.opened() + 1us) continue;
    window.close();
    tally.answered({.started = window.opened() - 1s, .size = 7, .reply_size = 7}, window.opened());
    tally.answered({.started = window.opened(), .size = 9, .reply_size = 9}, window.opened() + 1h);
    tally.idled(window.opened() - 1s, window.opened() + (window.closed() - window.opened()) / 4);

    const LoadResult result = tally.result();
    EXPECT_EQ(result.completed, 1);
    EXPECT_EQ(result.bytes, 7);
    EXPECT_EQ(result.latency.count(), 1);
    EXPECT_EQ(std::chrono::nanoseconds(result.latency.max()), 1h);
    EXPECT_NEAR(result.useful_share.value(), 0.75, 0.01);
}

}  // namespace
}  // namespace harness::load
