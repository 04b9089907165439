#include "unpark/callback.hpp"

#include <atomic>
#include <thread>

#include "runtimes/tests/fixture.hpp"
#include "unpark/notify.hpp"
#include "unpark/stream.hpp"
#include "unpark/time.hpp"

namespace unpark::testing {
namespace {

using callback::Loop;

CONFORMANCE_SUITE(Callbacks);

Builder one_thread() {
    return Builder::current_thread().driver(RuntimeTest::backend(), RuntimeTest::GetParam().backend.make);
}

TEST_P(Callbacks, TimersFireInOrderAndNeverEarly) {
    const Loop loop(rebuild(one_thread().manual_clock()));
    std::string log;
    const auto tick = loop.interval(2s, [&] { log += 'i'; });
    const auto once = loop.timeout(3s, [&] { log += 't'; });
    const auto moved = loop.timeout(2s, [&] { log += 'm'; });
    loop.timeout(1s, [&] { log += '!'; }).close();
    for (int second = 1; second <= 6; ++second) {
        runtime().advance(1s);
        if (second <= 3) moved.restart();
        runtime().run(RunMode::no_wait);
        log += '.';
    }
    EXPECT_EQ(log, ".i.t.i.m.i.");
    EXPECT_FALSE(once.is_active());
    tick.close();
    EXPECT_FALSE(runtime().run(RunMode::no_wait));
}

TEST_P(Callbacks, OnlyAReferencedWatcherKeepsTheLoopAlive) {
    const Loop loop(rebuild(one_thread()));
    const auto timer = loop.timeout(1h, [] { ADD_FAILURE(); });
    timer.unref();
    timer.unref();
    EXPECT_FALSE(runtime().run());
    timer.ref();
    EXPECT_TRUE(runtime().run(RunMode::no_wait));
}

TEST_P(Callbacks, AChainOfImmediatesTakesATurnEachAndNeverSleeps) {
    const Loop loop(rebuild(one_thread()));
    int calls = 0;
    std::function<void()> again = [&] {
        if (++calls < 5) loop.immediate(again);
    };
    loop.immediate(again);
    runtime().run();
    EXPECT_EQ(calls, 5);
    EXPECT_EQ(runtime().counters().loop_turns, 5);
    EXPECT_EQ(runtime().counters().parks, 0);
}

TEST_P(Callbacks, SendsCoalesce) {
    const Loop loop(rebuild(one_thread()));
    int calls = 0;
    const auto async = loop.async([&] { ++calls; });
    for (int round = 1; round <= 2; ++round) {
        for (int i = 0; i < 10; ++i) async.send();
        runtime().run(RunMode::no_wait);
        EXPECT_EQ(calls, round);
    }
    async.send();
    async.close();
    runtime().run();
    EXPECT_EQ(calls, 2);
}

TASK_TEST(Callbacks, TheLastSendFromOtherThreadsIsNeverLost) {
    std::atomic<int> sent = 0;
    Notify done;
    const auto async = Loop::current().async([&] {
        if (sent.load(std::memory_order_relaxed) == 2000) done.notify_one();
    });
    const auto send = [&] {
        for (int i = 0; i < 1000; ++i) {
            sent.fetch_add(1, std::memory_order_relaxed);
            async.send();
        }
    };
    const std::jthread first(send);
    const std::jthread second(send);
    co_await done.wait();
    async.close();
}

TASK_TEST(Callbacks, AnotherThreadIsRefused) {
    const Loop loop = Loop::current();
    const auto timer = loop.timeout(1h, [] {});
    std::jthread([&] {
        EXPECT_THROW(timer.close(), UsageError);
        EXPECT_THROW(loop.idle([] {}), UsageError);
    }).join();
    EXPECT_THROW(loop.interval(0s, [] {}), UsageError);
    EXPECT_TRUE(timer.is_active());
    co_return;
}

TASK_TEST(Callbacks, WorkAndReadsCompleteOnTheLoopsThread) {
    const Loop loop = Loop::current();
    const auto here = std::this_thread::get_id();
    auto ends = Stream::pair().value();
    int calls = 0;
    auto work = loop.queue_work([] { return std::this_thread::get_id(); },
                                [&](std::thread::id pool) {
                                    EXPECT_NE(pool, here);
                                    EXPECT_EQ(std::this_thread::get_id(), here);
                                    ++calls;
                                });
    auto read = loop.when_done(ends.first.receive(), [&](Result<Chunk> chunk) {
        EXPECT_EQ(chunk.value().text(), "ping");
        EXPECT_EQ(std::this_thread::get_id(), here);
        ++calls;
    });
    co_await ends.second.write_all("ping");
    co_await work;
    co_await read;
    EXPECT_EQ(calls, 2);
}

TEST_P(Callbacks, AnExceptionIsReportedAndTheLoopGoesOn) {
    static int reported = 0;
    reported = 0;
    const auto before = set_unjoined_handler([](const std::exception_ptr&) { ++reported; });
    const Loop loop(rebuild(one_thread()));
    bool went_on = false;
    loop.immediate([] { throw std::runtime_error("from a callback"); });
    loop.immediate([&] { went_on = true; });
    runtime().run();
    set_unjoined_handler(before);
    EXPECT_EQ(reported, 1);
    EXPECT_TRUE(went_on);
}

Task<Loop> current_loop() { co_return Loop::current(); }

TEST_P(Callbacks, WatchersOutliveTheirRuntime) {
    const Loop loop = run(current_loop());
    const auto token = std::make_shared<int>();
    callback::Timer timer;
    callback::Async async;
    run(loop.when_done(yield(), [&] {
        timer = loop.interval(1h, [token] {});
        async = loop.async([token, owned = std::make_unique<int>()] {});
        loop.prepare([token] {});
    }));
    async.send();
    rebuild(builder());
    EXPECT_EQ(token.use_count(), 1);
    EXPECT_FALSE(timer.is_active());
    timer.restart();
    timer.ref();
    async.send();
    async.close([] { ADD_FAILURE(); });
    EXPECT_THROW(loop.immediate([] {}), UsageError);
}

}  // namespace
}  // namespace unpark::testing
