// Timers, timeouts, the manual clock, and fairness towards them.

#include <csignal>
#include <numeric>
#include <thread>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Sleeps);

Task<> expect_sleep(Duration delay) {
    const Instant began = Clock::now();
    co_await sleep(delay);
    EXPECT_GE(Clock::now() - began, delay);
}

TASK_TEST(Sleeps, AreNeverEarlyAndDoNotSpin) {
    std::this_thread::sleep_for(50ms);  // A sleep that counted from the start of this turn would end early.
    const std::uint64_t before = test.runtime().counters().loop_turns;
    for (const Duration delay : std::array<Duration, 4>{20ms, 1ns, 999us, 1500us})
        co_await expect_sleep(delay);
    if (test.backend() != "nonblocking") {
        EXPECT_LT(test.runtime().counters().loop_turns - before, 60U);
    }
}

TASK_TEST(Sleeps, InThePastEndAtOnce) {
    const Result<> result = co_await timeout(
        1h, ignore_value(when_all(sleep(-1s), sleep(Duration::min()), sleep(std::chrono::hours::min()),
                                  sleep_until(Instant::min()))));
    EXPECT_TRUE(result);
}

TASK_TEST(Sleeps, FarInTheFutureNeitherOverflowNorSpin) {
    const std::array sleeps{sleep(Duration::max()), sleep(std::chrono::hours::max()),
                            sleep(std::chrono::milliseconds(1LL << 31)),
                            sleep(std::chrono::duration<double>(1e300)), sleep_until(never - 1ns)};
    for (const Sleep& far : sleeps) {
        JoinHandle<> sleeper = spawn_local(Sleep(far));
        co_await settle();
        // On the pool, so that no nearer timer hides the far one from the Driver.
        const std::uint64_t before = test.runtime().counters().loop_turns;
        co_await run_blocking([] { std::this_thread::sleep_for(2ms); });
        if (test.backend() != "nonblocking") {
            EXPECT_LT(test.runtime().counters().loop_turns - before, 40U);
        }
        EXPECT_FALSE(sleeper.is_finished());
        sleeper.cancel();
    }
}

Task<> sleep_and_append(Instant deadline, std::vector<int>& order, int number) {
    co_await sleep_until(deadline);
    order.push_back(number);
}

TASK_TEST(Sleeps, WithEqualDeadlinesEndInTheOrderOfStarting) {
    std::vector<int> expected(300);
    std::iota(expected.begin(), expected.end(), 0);
    std::vector<int> order;
    const Instant deadline = now() + 3ms;
    JoinHandle<> last;
    for (const int number : expected) last = spawn_local(sleep_and_append(deadline, order, number));
    co_await last;
    EXPECT_EQ(order, expected);
}

/// Interrupts the calling thread's system calls every millisecond.
class SignalStorm {
public:
    SignalStorm() {
        struct sigaction action{};  // Without SA_RESTART.
        action.sa_handler = [](int) { ++caught; };
        ::sigaction(SIGURG, &action, &before_);
        sender_ = std::jthread([target = ::pthread_self()](const std::stop_token& stop) {
            for (; !stop.stop_requested(); std::this_thread::sleep_for(1ms)) ::pthread_kill(target, SIGURG);
        });
    }
    ~SignalStorm() {
        sender_ = {};
        ::sigaction(SIGURG, &before_, nullptr);
    }

    static inline std::atomic<int> caught = 0;

private:
    struct sigaction before_{};
    std::jthread sender_;
};

TASK_TEST(Sleeps, AndTransfersOutlastAStormOfSignals) {
    Connection connection = co_await connect_pair();
    const std::string sent = pattern(2 << 20);
    const SignalStorm storm;
    for (const int before = SignalStorm::caught; SignalStorm::caught < before + 5;)
        co_await expect_sleep(10ms);
    const auto both = co_await when_all(read_to_end(connection.near), send_and_end(connection.far, sent));
    EXPECT_TRUE(std::get<0>(both) == sent);
}

CONFORMANCE_SUITE(Timeouts);

TASK_TEST(Timeouts, GiveTheValueTheExceptionOrTimedOut) {
    const Result<int> in_time = co_await timeout(1h, value_after_yield(7));
    EXPECT_EQ(in_time.value(), 7);
    const std::string thrown = co_await thrown_by(timeout(1h, throw_after_yield()));
    EXPECT_EQ(thrown, "on purpose");

    std::atomic<int> ended = 0;
    const Instant began = Clock::now();
    const Result<> late = co_await timeout(2ms, sleep_for_ever(ended));
    EXPECT_GE(Clock::now() - began, 2ms);
    EXPECT_EQ(late.error(), std::errc::timed_out);
    EXPECT_EQ(ended, 1);
    EXPECT_FALSE(is_cancelled());
}

Task<int> survive_an_inner_timeout() {
    const Result<> inner = co_await timeout(1ms, sleep_until(never));
    co_await yield();
    co_return inner.error().value();
}

TASK_TEST(Timeouts, LoseATieWithTheirSleep) {
    const Instant deadline = now() + 2ms;
    const Result<> result = co_await timeout_at(deadline, sleep_until(deadline));
    EXPECT_TRUE(result);
}

TASK_TEST(Timeouts, Nest) {
    const Result<int> inner_first = co_await timeout(1h, survive_an_inner_timeout());
    EXPECT_EQ(inner_first.value(), ETIMEDOUT);
    const Result<> outer_first = co_await timeout(1ms, timeout(1h, sleep_until(never)));
    EXPECT_EQ(outer_first.error(), std::errc::timed_out);
}

TASK_TEST(Timeouts, DoNotSwallowACancel) {
    JoinHandle<Result<>> child = spawn_local(timeout(1h, sleep_until(never)));
    co_await settle();
    child.cancel();
    const std::string thrown = co_await thrown_by(to_task(child));
    EXPECT_EQ(thrown, cancelled);
}

TASK_TEST(Timeouts, WaitForAShieldAndDeliverItsResult) {
    const auto slow = []() -> Task<int> {
        co_await sleep(3ms);
        co_return 7;
    };
    const Result<int> result = co_await timeout(1ms, shield(slow()));
    EXPECT_EQ(result.value(), 7);
}

CONFORMANCE_SUITE(Fairness);

/// Each of these is always ready, in its own way.
Task<> loop_on_yield() {
    for (;;) co_await yield();
}
Task<> loop_on_zero_timer() {
    for (;;) co_await sleep(0ms);
}
Task<> loop_on_joins() {
    const auto nothing = []() -> Task<> { co_return; };
    for (;;) co_await spawn_local(nothing());
}
Task<> loop_on_end_of_stream() {
    Stream stream = std::move(unix_pair().near);
    for (;;) co_await stream.receive();
}
Task<> loop_on_failing_accept() {
    Listener listener = Listener::adopt(::socket(AF_INET, SOCK_STREAM, 0)).value();  // It does not listen.
    for (;;) co_await listener.accept();
}
constexpr std::array greedy_loops{loop_on_yield, loop_on_zero_timer, loop_on_joins, loop_on_end_of_stream,
                                  loop_on_failing_accept};

TASK_TEST(Fairness, AGreedyTaskHoldsUpNeitherTimersNorIo) {
    for (const auto greedy : greedy_loops) {
        JoinHandle<> hog = spawn_local(greedy());
        Connection connection = unix_pair();
        JoinHandle<std::string> reader = spawn_local(read_exactly(connection.near, 5));
        co_await sleep(1ms);
        send_now(connection.far, "hello");
        const std::string received = co_await reader;
        EXPECT_EQ(received, "hello");
        hog.cancel();
        const std::string thrown = co_await thrown_by(to_task(hog));
        EXPECT_EQ(thrown, cancelled);
    }
}

TASK_TEST(Fairness, AGreedyTaskMeetsItsOwnTimeout) {
    for (const auto greedy : greedy_loops) {
        const Result<> result = co_await timeout(1ms, greedy());
        EXPECT_EQ(result.error(), std::errc::timed_out);
    }
}

Task<> spawn_chain(std::atomic<int>& stop, std::atomic<int>& stopped) {
    if (stop == 0) {
        spawn(spawn_chain(stop, stopped));
    } else {
        ++stopped;
    }
    co_return;
}

TASK_TEST(Fairness, AnEndlessChainOfSpawnsStarvesNobody) {
    std::atomic<int> stop = 0;
    std::atomic<int> stopped = 0;
    for (int chain = 0; chain < 4; ++chain) spawn(spawn_chain(stop, stopped));
    co_await sleep(1ms);
    ++stop;
    co_await until(stopped, 4);
    EXPECT_EQ(stopped, 4);
}

CONFORMANCE_SUITE(ManualClock);

Task<> stand_still_until_advanced() {
    const Instant began = now();
    JoinHandle<> sleeper = spawn_local(sleep(24h));
    JoinHandle<Result<>> limited = spawn_local(timeout(24h, sleep_until(never)));
    Handle::current().advance(24h - 1ns);
    co_await settle();
    EXPECT_FALSE(sleeper.is_finished() || limited.is_finished());
    Handle::current().advance(1ns);
    co_await sleeper;
    const Result<> result = co_await limited;
    EXPECT_EQ(result.error(), std::errc::timed_out);
    EXPECT_EQ(now() - began, 24h);
}

TEST_P(ManualClock, MovesOnlyWhenAdvanced) {
    rebuild(builder().manual_clock()).block_on(stand_still_until_advanced());
}

TEST_P(ManualClock, WakesAParkedWorkerWhenAdvancedFromOutside) {
    const Handle handle = rebuild(builder().manual_clock()).handle();
    const std::jthread mover([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(1ms)) handle.advance(24h);
    });
    EXPECT_EQ(run(timeout(72h, sleep_until(never))).error(), std::errc::timed_out);
}

/// When the ticks of 10 s were due, in seconds, for a task that first asks after 35 s.
Task<std::vector<std::int64_t>> late_ticks(MissedTicks missed) {
    const Instant began = now();
    Interval interval(10s, missed);
    Handle::current().advance(35s);
    std::vector<std::int64_t> due;
    while (due.size() < 4) {
        JoinHandle<Instant> tick = spawn_local(interval.tick());
        co_await settle();
        while (!tick.is_finished()) {
            Handle::current().advance(5s);
            co_await settle();
        }
        const Instant time = co_await tick;
        due.push_back((time - began) / 1s);
    }
    co_return due;
}

TEST_P(ManualClock, AnIntervalFollowsItsRuleForMissedTicks) {
    using Seconds = std::vector<std::int64_t>;
    rebuild(builder().manual_clock());
    EXPECT_EQ(run(late_ticks(MissedTicks::burst)), Seconds({10, 20, 30, 40}));
    EXPECT_EQ(run(late_ticks(MissedTicks::skip)), Seconds({10, 40, 50, 60}));
    EXPECT_EQ(run(late_ticks(MissedTicks::delay)), Seconds({10, 45, 55, 65}));
    EXPECT_THROW(Interval(0s), UsageError);
}

Task<> move_a_timer_about() {
    Timer timer(now() + 10s);
    JoinHandle<> waiter = spawn_local(timer.wait());
    co_await settle();
    const std::string second_waiter = co_await thrown_by(timer.wait());
    EXPECT_EQ(second_waiter, "only one task at a time may wait for a Timer");

    timer.reset(now() + 20s);
    Handle::current().advance(15s);
    std::jthread([&, deadline = now() + 1h] { timer.reset(deadline); }).join();
    Handle::current().advance(15s);
    co_await settle();
    EXPECT_FALSE(waiter.is_finished());
    std::jthread([&, deadline = now()] { timer.reset(deadline); }).join();
    co_await waiter;

    timer.reset(never);
    waiter = spawn_local(timer.wait());
    co_await settle();
    timer.reset(now());
    co_await waiter;
}

TEST_P(ManualClock, ATimerFollowsResetsFromAnyThread) {
    rebuild(builder().manual_clock()).block_on(move_a_timer_about());
}

}  // namespace
}  // namespace unpark::testing
