// The Recorder, and the timeline that it writes.

#include <sstream>

#include "runtimes/tests/helpers.hpp"
#include "runtimes/trace/log.hpp"

namespace unpark::testing {
namespace {

using Kind = detail::TraceEvent::Kind;

std::string timeline_of(const Recorder& recorder) {
    std::ostringstream out;
    recorder.write_json(out);
    return out.str();
}

/// Perfetto 47 nests these slices, and draws the arrow from the end of `timer` to `woken`.
TEST(Timelines, LeadAnArrowToTheEndOfAParkWhateverIsInsideIt) {
    constexpr std::uint32_t timer = 1;
    const Instant start(1s);
    Recorder recorder;
    detail::TraceLog& log = recorder.add_log();
    log.add({Kind::registration, 7, "watch reads", start + 2us, start + 2us});
    log.add({Kind::park, timer, "park", start + 1us, start + 9us, 5005, start + 6005ns});
    log.add({Kind::task, 12, "src/\"a\".cpp", start + 10us, start + 11us, 99});
    log.add({Kind::phase, 0, "poll", start, start + 12us});
    EXPECT_EQ(timeline_of(recorder), R"({"displayTimeUnit":"ns","traceEvents":[
{"ph":"M","name":"process_name","pid":1,"tid":0,"ts":0.000,"args":{"name":"unpark"}},
{"ph":"M","name":"thread_name","pid":1,"tid":2,"ts":0.000,"args":{"name":"worker 0"}},
{"ph":"M","name":"thread_name","pid":1,"tid":3,"ts":0.000,"args":{"name":"worker 0 wake causes"}},
{"ph":"X","name":"poll","pid":1,"tid":2,"ts":0.000,"cat":"phase","dur":12.000},
{"ph":"X","name":"park","pid":1,"tid":2,"ts":1.000,"cat":"park","dur":8.000,"args":{"timeout_us":5.005,"woken_by":"timer"}},
{"ph":"X","name":"timer","pid":1,"tid":3,"ts":6.005,"cat":"wake","dur":2.995},
{"ph":"s","name":"wake","pid":1,"tid":3,"ts":6.005,"cat":"wake","id":1},
{"ph":"f","name":"wake","pid":1,"tid":2,"ts":8.999,"cat":"wake","id":1},
{"ph":"i","name":"woken","pid":1,"tid":2,"ts":9.000,"cat":"wake","s":"t"},
{"ph":"i","name":"watch reads","pid":1,"tid":2,"ts":2.000,"cat":"registration","s":"t","args":{"descriptor":7}},
{"ph":"X","name":"\"a\".cpp:12","pid":1,"tid":2,"ts":10.000,"cat":"task","dur":1.000,"args":{"task":99}}
]}
)");
}

TEST(Recorders, SumUpDroppedEventsToo) {
    const Instant start(1s);
    Recorder recorder(2);
    for (const Duration longest : {3us, 5us}) {
        detail::TraceLog& log = recorder.add_log();
        log.add({Kind::task, 1, "slow.cpp", start, start + longest});
        for (int run = 0; run < 10; ++run) log.add({Kind::task, 2, "busy.cpp", start, start + 1us});
    }
    const Recorder::Summary summary = recorder.summary();
    EXPECT_EQ(summary.dropped_events, 18U);
    EXPECT_EQ(timeline_of(recorder).find("slow.cpp"), std::string::npos);
    const auto row = [](const Recorder::Site& site) {
        return std::tuple(site.place, site.runs, site.longest, site.total);
    };
    ASSERT_EQ(summary.sites.size(), 2U);
    EXPECT_EQ(row(summary.sites[0]), row({"slow.cpp:1", 2, 5us, 8us}));
    EXPECT_EQ(row(summary.sites[1]), row({"busy.cpp:2", 20, 1us, 20us}));
}

CONFORMANCE_SUITE(Tracing);

TEST_P(Tracing, NamesATaskByItsSpawnAndKeepsOnlyWhatRanBetweenRestartAndStop) {
    const auto recorder = std::make_shared<Recorder>(0);
    rebuild(builder().trace(recorder));
    const auto run_task = [&](Where where = Where::current()) {
        runtime().block_on(value_after_yield(0), where);
        return "trace_test.cpp:" + std::to_string(where.line());
    };
    run_task();
    recorder->restart();
    const std::string between = run_task();
    recorder->stop();
    run_task();
    const Recorder::Summary summary = recorder->summary();
    ASSERT_EQ(summary.sites.size(), 1U);
    EXPECT_EQ(summary.sites[0].place, between);
}

TEST_P(Tracing, NamesAGroupsChildByItsSpawn) {
    const auto recorder = std::make_shared<Recorder>(0);
    rebuild(builder().trace(recorder));
    std::atomic<int> started = 0;
    std::string place;
    run(with_task_group([&](TaskGroup& group) -> Task<> {
        place = "trace_test.cpp:" + std::to_string(__LINE__ + 1);
        group.spawn(count_start(started));
        co_return;
    }));
    runtime().shutdown();
    EXPECT_EQ(std::ranges::count(recorder->summary().sites, place, &Recorder::Site::place), 1);
}

}  // namespace
}  // namespace unpark::testing
