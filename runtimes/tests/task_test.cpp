// Tasks, joins, cancels, Futures, the combinators and the blocking pool.

#include <latch>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

Task<> count_start(std::atomic<int>& started) {
    ++started;
    co_return;
}

Task<> start_and_sleep(std::atomic<int>& started, std::atomic<int>& ended) {
    ++started;
    co_await sleep_for_ever(ended);
}

CONFORMANCE_SUITE(Tasks);

TASK_TEST(Tasks, StartOnlyWhenAwaited) {
    std::atomic<int> started = 0;
    Task<> task = count_start(started);
    {
        const Task<> dropped = count_start(started);
    }
    co_await settle();
    EXPECT_EQ(started, 0);
    co_await task;
    EXPECT_EQ(started, 1);
}

TEST_P(Tasks, BlockOnGivesTheValueOrTheException) {
    EXPECT_EQ(run(value_after_yield(7)), 7);
    EXPECT_THROW(run(throw_after_yield()), std::runtime_error);
    const auto boxed = []() -> Task<std::unique_ptr<int>> { co_return std::make_unique<int>(8); };
    EXPECT_EQ(*run(boxed()), 8);
}

TASK_TEST(Tasks, AJoinGivesTheValueOrTheException) {
    const int value = co_await spawn(value_after_yield(7));
    EXPECT_EQ(value, 7);
    const std::string thrown = co_await thrown_by(to_task(spawn(throw_after_yield())));
    EXPECT_EQ(thrown, "on purpose");
}

TASK_TEST(Tasks, ADetachedTaskRunsOn) {
    std::atomic<int> started = 0;
    spawn(count_start(started)).detach();
    co_await until(started);
    EXPECT_EQ(started, 1);
}

Task<> append(std::vector<int>& order, int number) {
    order.push_back(number);
    co_return;
}

TASK_TEST(Tasks, LocalTasksStartInTheOrderOfSpawning) {
    std::vector<int> order;
    for (int number = 0; number < 5; ++number) spawn_local(append(order, number));
    co_await settle();
    EXPECT_EQ(order, std::vector({0, 1, 2, 3, 4}));
}

TEST_P(Tasks, OnlyAnExceptionThatNobodyJoinsIsReported) {
    static std::atomic<int> reports;
    reports = 0;
    set_unjoined_handler([](const std::exception_ptr& exception) {
        EXPECT_THROW(std::rethrow_exception(exception), std::runtime_error);
        ++reports;
    });
    std::atomic<int> ended = 0;
    runtime().spawn(sleep_for_ever(ended)).cancel();
    EXPECT_THROW(run(runtime().spawn(throw_after_yield())), std::runtime_error);
    runtime().spawn(throw_after_yield());
    run(until(reports));
    runtime().shutdown();
    EXPECT_EQ(reports, 1);
}

TEST_P(Tasks, AJoinHandleOutlivesItsRuntime) {
    JoinHandle<int> handle = runtime().spawn(value_after_yield(7));
    while (!handle.is_finished()) run(yield());
    rebuild(builder());
    handle.cancel();
    EXPECT_EQ(handle.get(), 7);
}

TASK_TEST(Tasks, OneRuntimeJoinsAnothersTask) {
    const Runtime other = Builder::multi_thread().workers(1).backend("poll").build().value();
    const int value = co_await other.spawn(value_after_yield(7));
    EXPECT_EQ(value, 7);
}

CONFORMANCE_SUITE(Cancels);

TASK_TEST(Cancels, UnwindAParkedTask) {
    std::atomic<int> started = 0;
    std::atomic<int> ended = 0;
    JoinHandle<> child = spawn(start_and_sleep(started, ended));
    co_await until(started);
    child.cancel();
    child.cancel();
    const std::string thrown = co_await thrown_by(to_task(child));
    EXPECT_EQ(thrown, cancelled);
    EXPECT_EQ(ended, 1);
}

TASK_TEST(Cancels, KeepATaskFromStarting) {
    std::atomic<int> started = 0;
    JoinHandle<> child = spawn_local(count_start(started));
    child.cancel();
    const std::string thrown = co_await thrown_by(to_task(child));
    EXPECT_EQ(thrown, cancelled);
    EXPECT_EQ(started, 0);
}

TASK_TEST(Cancels, ReachTheTaskThatIsBeingJoined) {
    std::atomic<int> started = 0;
    std::atomic<int> ended = 0;
    JoinHandle<> parent = spawn_local(spawn(start_and_sleep(started, ended)));
    co_await settle();
    co_await until(started);
    parent.cancel();
    co_await thrown_by(to_task(parent));
    EXPECT_EQ(ended, 1);
}

TEST_P(Cancels, FromAnotherThreadRaceWithEveryStageOfATask) {
    const auto busy = []() -> Task<> {
        co_await yield();
        co_await spawn(value_after_yield(0));
        co_await sleep_until(never);
    };
    for (int round = 0; round < 100; ++round) {
        JoinHandle<> task = runtime().spawn(busy());
        const std::jthread canceller([&] { task.cancel(); });
        while (!task.is_finished()) run(sleep(10us));
    }
}

Task<> clean_up_after_cancel(bool& cleaned) {
    std::atomic<int> ended = 0;
    co_await thrown_by(sleep_for_ever(ended));
    EXPECT_TRUE(is_cancelled());
    co_await shield(sleep(1ms));
    const Result<> limited = co_await shield(timeout(1ms, sleep_until(never)));
    cleaned = limited.error() == std::errc::timed_out;
    co_await yield();
    ADD_FAILURE() << "the cancel was forgotten";
}

TASK_TEST(Cancels, WaitOutsideAShield) {
    bool cleaned = false;
    JoinHandle<> child = spawn_local(clean_up_after_cancel(cleaned));
    co_await settle();
    child.cancel();
    co_await thrown_by(to_task(child));
    EXPECT_TRUE(cleaned);
}

/// Ready once it has been opened, from any thread. It points into itself, so it must not move.
class Gate {
public:
    Gate() = default;
    Gate(const Gate&) = delete;

    Poll<int> poll(Context& context) {
        const std::lock_guard lock(mutex_);
        EXPECT_EQ(self_, this);
        ++polls;
        if (is_open_) return 7;
        waker_ = context.waker();
        return pending;
    }
    Waker open() {
        const std::lock_guard lock(mutex_);
        is_open_ = true;
        return waker_;
    }

    std::atomic<int> polls = 0;

private:
    const Gate* self_ = this;
    std::mutex mutex_;
    bool is_open_ = false;
    Waker waker_;
};

CONFORMANCE_SUITE(Futures);

TEST_P(Futures, ArePolledOnlyWhenWoken) {
    Gate gate;
    const std::jthread opener([&] {
        while (gate.polls == 0) std::this_thread::sleep_for(1ms);
        gate.open().wake();
    });
    EXPECT_EQ(run(gate), 7);
    EXPECT_EQ(gate.polls, 2);
}

TASK_TEST(Futures, ThatWakeThemselvesStarveNobody) {
    struct Restless {
        static Poll<> poll(Context& context) {
            context.waker().wake_by_ref();
            return pending;
        }
    } restless;
    const Result<> result = co_await timeout(2ms, restless);
    EXPECT_EQ(result.error(), std::errc::timed_out);
}

TEST_P(Futures, AreCancelledByBeingDestroyed) {
    struct Holder {
        static Poll<> poll(Context& /*context*/) { return pending; }
        std::shared_ptr<int> held;
    };
    const auto held = std::make_shared<int>();
    EXPECT_EQ(run(timeout(1ms, Holder{held})).error(), std::errc::timed_out);
    EXPECT_EQ(held.use_count(), 1);
}

TEST_P(Futures, MayBeWokenAfterTheirTaskOrRuntimeHasGone) {
    Gate finished;
    Gate parked;
    EXPECT_FALSE(run(timeout(1ms, finished)));
    finished.open().wake();
    runtime().spawn(parked);
    run(until(parked.polls));
    rebuild(builder());
    finished.open().wake();
    parked.open().wake();
    EXPECT_EQ(parked.polls, 1);
}

/// Each thread hands over numbers one at a time, and wakes once for each, so a lost wake is a hang.
TEST_P(Futures, LoseNoWakeFromTwoThreads) {
    static constexpr int each = 500;
    struct Collector {
        Poll<> poll(Context& context) {
            std::call_once(first_poll, [&] { waker = context.waker(); });
            for (int thread = 0; thread < 2; ++thread) {
                seen[thread] = sent[thread].load();
                parkers[thread].unpark();
            }
            return seen[0] == each && seen[1] == each ? Poll<>(ready) : pending;
        }
        void send_all(int thread) {
            parkers[thread].park();
            for (int number = 1; number <= each; ++number) {
                sent[thread] = number;
                waker.wake_by_ref();
                while (seen[thread] != number) parkers[thread].park();
            }
        }

        std::once_flag first_poll;
        Waker waker;
        std::array<std::atomic<int>, 2> sent{};
        std::array<std::atomic<int>, 2> seen{};
        std::array<Parker, 2> parkers;
    } collector;
    const std::jthread first([&] { collector.send_all(0); });
    const std::jthread second([&] { collector.send_all(1); });
    run(collector);
    EXPECT_EQ(collector.seen[0] + collector.seen[1], 2 * each);
}

TEST(Wakers, FollowAUsersOwnTable) {
    static constexpr WakerTable table{
        [](void* log) -> void* { return &static_cast<std::string*>(log)->append("clone "); },
        [](void* log) { static_cast<std::string*>(log)->append("wake "); },
        [](void* log) { static_cast<std::string*>(log)->append("by_ref "); },
        [](void* log) { static_cast<std::string*>(log)->append("drop "); }};
    std::string log;
    {
        const Waker waker(&log, table);
        Gate gate;
        Context context(waker);
        EXPECT_EQ(gate.poll(context), pending);
        Waker copy = gate.open();
        EXPECT_TRUE(copy.will_wake(waker));
        copy.wake_by_ref();
        std::move(copy).wake();
        Waker().wake();
    }
    EXPECT_EQ(log, "clone clone by_ref wake drop drop ");
}

TEST(Parkers, KeepOneEarlyUnparkAndNeverReturnEarly) {
    Parker parker;
    parker.unpark();
    parker.unpark();
    EXPECT_TRUE(parker.park_until(Instant::min()));
    EXPECT_FALSE(parker.park_until(Instant::min()));
    const Instant deadline = Clock::now() + 2ms;
    EXPECT_FALSE(parker.park_until(deadline));
    EXPECT_GE(Clock::now(), deadline);
    const std::jthread other([waker = parker.waker()] { waker.wake_by_ref(); });
    EXPECT_TRUE(parker.park_until(never));
}

CONFORMANCE_SUITE(Combinators);

TASK_TEST(Combinators, WhenAllGivesEveryValueInPlace) {
    const auto values = co_await when_all(value_after_yield(1), sleep(1ms), spawn(value_after_yield(3)));
    EXPECT_EQ(values, std::tuple(1, Done(), 3));

    std::vector<Task<int>> tasks;
    const std::vector<int> none = co_await when_all(std::exchange(tasks, {}));
    EXPECT_TRUE(none.empty());
    for (int number = 0; number < 6; ++number) tasks.push_back(value_after_yield(number));
    const std::vector<int> numbers = co_await when_all(std::move(tasks));
    EXPECT_EQ(numbers, std::vector({0, 1, 2, 3, 4, 5}));
}

TASK_TEST(Combinators, AnExceptionEndsTheOtherBranchesFirst) {
    std::atomic<int> ended = 0;
    const std::string from_all = co_await thrown_by(when_all(sleep_for_ever(ended), throw_after_yield()));
    const std::string from_race = co_await thrown_by(race(sleep_for_ever(ended), throw_after_yield()));
    EXPECT_EQ(from_all, "on purpose");
    EXPECT_EQ(from_race, "on purpose");
    EXPECT_EQ(ended, 2);
}

TASK_TEST(Combinators, ARaceWaitsForItsLosers) {
    std::atomic<int> ended = 0;
    auto raced = co_await race(sleep_for_ever(ended), value_after_yield(7));
    EXPECT_EQ(raced.winner, 1U);
    EXPECT_EQ(raced.get<1>(), 7);
    EXPECT_FALSE(raced.get<0>());
    EXPECT_EQ(ended, 1);
}

TASK_TEST(Combinators, ARaceThatIsWonAtOnceLeavesNoTaskBehind) {
    const auto at_once = []() -> Task<> { co_return; };
    JoinHandle<> loser = spawn(sleep_until(never));
    const auto raced = co_await race(at_once(), loser);
    EXPECT_EQ(raced.winner, 0U);
    EXPECT_TRUE(loser.is_finished());
}

TASK_TEST(Combinators, ALoserThatFinishedKeepsItsValue) {
    const auto stubborn = []() -> Task<int> {
        co_await shield(sleep(1ms));
        co_return 8;
    };
    co_await spawn_local(yield());  // Pinned, so that both branches start in one turn.
    auto raced = co_await race(stubborn(), shield(value_after_yield(7)));
    EXPECT_EQ(raced.get<0>(), 8);
    EXPECT_EQ(raced.get<1>(), 7);
}

TASK_TEST(Combinators, ATimeoutReachesEveryBranch) {
    std::atomic<int> ended = 0;
    JoinHandle<> outer = spawn_local(
        ignore_value(when_all(sleep_for_ever(ended), race(sleep_for_ever(ended), sleep_for_ever(ended)))));
    co_await settle();
    const Result<> result = co_await timeout(1ms, outer);
    EXPECT_EQ(result.error(), std::errc::timed_out);
    EXPECT_EQ(ended, 3);
}

Task<> fan_out(TaskGroup& group, std::atomic<int>* leaves, int depth) {
    if (depth == 0) ++*leaves;
    for (int child = 0; child < 3 && depth > 0; ++child) group.spawn(fan_out(group, leaves, depth - 1));
    co_await yield();
}

TASK_TEST(Combinators, AGroupWaitsForChildrenOfChildren) {
    std::atomic<int> leaves = 0;
    co_await with_task_group(fan_out, &leaves, 5);
    EXPECT_EQ(leaves, 243);
}

enum class Ending : std::uint8_t { exception, cancel, none };

Task<> start_sleepers(TaskGroup& group, std::atomic<int>* started, std::atomic<int>* ended, Ending ending) {
    for (int child = 0; child < 10; ++child) group.spawn(start_and_sleep(*started, *ended));
    co_await until(*started, 10);
    if (ending == Ending::exception) throw std::runtime_error("on purpose");
    if (ending == Ending::none) co_return;
    group.cancel();
    group.spawn(start_and_sleep(*started, *ended));
}

TASK_TEST(Combinators, AGroupLeavesNoChildBehind) {
    const std::array<std::string_view, 3> expected{"on purpose", "nothing", cancelled};
    for (const Ending ending : {Ending::exception, Ending::cancel, Ending::none}) {
        std::atomic<int> started = 0;
        std::atomic<int> ended = 0;
        JoinHandle<> scope = spawn(with_task_group(start_sleepers, &started, &ended, ending));
        co_await until(started, 10);
        if (ending == Ending::none) scope.cancel();
        const std::string thrown = co_await thrown_by(to_task(scope));
        EXPECT_EQ(thrown, expected[static_cast<std::size_t>(ending)]);
        EXPECT_EQ(started, 10);
        EXPECT_EQ(ended, 10);
    }
}

CONFORMANCE_SUITE(Pool);

TASK_TEST(Pool, GivesTheValueOrTheExceptionFromAnotherThread) {
    const std::string name = co_await run_blocking([] {
        std::array<char, 16> text{};
        ::pthread_getname_np(::pthread_self(), text.data(), text.size());
        return std::string(text.data());
    });
    EXPECT_EQ(name, "unpark-pool");
    const std::string thrown =
        co_await thrown_by(run_blocking([] { throw std::runtime_error("on purpose"); }));
    EXPECT_EQ(thrown, "on purpose");
}

TEST_P(Pool, IsNotConfinedToThePinnedWorkersCpu) {
    const auto allowed_cpus = [] {
        cpu_set_t cpus{};
        ::sched_getaffinity(0, sizeof cpus, &cpus);
        return CPU_COUNT(&cpus);
    };
    const auto pin = [](std::size_t /*worker*/) {
        cpu_set_t here{};
        CPU_SET(::sched_getcpu(), &here);
        ::sched_setaffinity(0, sizeof here, &here);
    };
    if (workers() == 1) GTEST_SKIP() << "it would pin the thread that runs the tests";
    rebuild(builder().on_worker_start(pin));
    EXPECT_EQ(run(run_blocking(allowed_cpus)), allowed_cpus());
}

TEST_P(Pool, StartsThreadsOnDemandUpToItsBound) {
    rebuild(builder().blocking_threads(3));
    const auto thread_id = [] { return std::this_thread::get_id(); };
    const std::thread::id first = run(run_blocking(thread_id));
    EXPECT_EQ(run(run_blocking(thread_id)), first);

    std::latch three(3);
    std::atomic<int> begun = 0;
    std::vector<Task<std::thread::id>> jobs;
    jobs.reserve(20);
    for (int job = 0; job < 20; ++job) {
        jobs.push_back(run_blocking([&] {
            if (++begun <= 3) three.arrive_and_wait();
            return thread_id();
        }));
    }
    const std::vector<std::thread::id> threads = run(when_all(std::move(jobs)));
    EXPECT_EQ(std::set(threads.begin(), threads.end()).size(), 3U);
}

TEST_P(Pool, ACancelStopsAQueuedJobAndWaitsForARunningOne) {
    rebuild(builder().blocking_threads(1));
    std::atomic<int> begun = 0;
    Parker release;
    const auto job = [&] {
        ++begun;
        release.park();
        return 7;
    };
    JoinHandle<int> running = runtime().spawn(run_blocking(job));
    run(until(begun));
    EXPECT_EQ(run(timeout(1ms, run_blocking(job))).error(), std::errc::timed_out);
    running.cancel();
    run(sleep(1ms));
    EXPECT_FALSE(running.is_finished());
    release.unpark();
    EXPECT_EQ(run(running), 7);
    EXPECT_EQ(begun, 1);
}

CONFORMANCE_SUITE(Misuse);

TASK_TEST(Misuse, BlockingInsideATaskIsRefused) {
    EXPECT_THROW(test.runtime().block_on(yield()), UsageError);
    EXPECT_THROW(test.runtime().run(), UsageError);
    EXPECT_THROW(test.runtime().shutdown(), UsageError);
    JoinHandle<int> child = spawn_local(value_after_yield(7));
    EXPECT_THROW(child.get(), UsageError);
    co_await child;
}

TEST_P(Misuse, CallsThatNeedARuntimeAreRefusedWithoutOne) {
    EXPECT_THROW(spawn(yield()), UsageError);
    EXPECT_THROW(spawn_local(yield()), UsageError);
    EXPECT_THROW(Handle::current(), UsageError);
    EXPECT_THROW(runtime().spawn_on(workers(), yield()), UsageError);
    const Handle handle = runtime().handle();
    runtime().shutdown();
    EXPECT_THROW(run(yield()), UsageError);
    rebuild(builder());
    EXPECT_THROW(handle.spawn(yield()), UsageError);
}

TEST_P(Misuse, AwaitingTwiceIsRefused) {
    Task<int> task = value_after_yield(7);
    EXPECT_EQ(run(task), 7);
    EXPECT_THROW(run(task), UsageError);
    JoinHandle<int> handle = runtime().spawn(value_after_yield(7));
    EXPECT_EQ(run(handle), 7);
    EXPECT_THROW(run(handle), UsageError);
}

TEST_P(Misuse, TwoJoinsAtOnceAreRefused) {
    JoinHandle<> handle = runtime().spawn(sleep_until(never));
    EXPECT_THROW(run(when_all(handle, handle)), UsageError);
}

TEST_P(Misuse, AFeatureThatIsOffIsRefused) {
    rebuild(builder().enable_time(false).enable_io(false));
    Connection connection = unix_pair();
    EXPECT_THROW(run(sleep(1ms)), UsageError);
    EXPECT_THROW(run(timeout(1ms, yield())), UsageError);
    EXPECT_THROW(run(connection.near.receive()), UsageError);
    EXPECT_THROW(run(file_status("/")), UsageError);
    EXPECT_THROW(runtime().advance(1s), UsageError);
    EXPECT_EQ(run(value_after_yield(7)), 7);
}

}  // namespace
}  // namespace unpark::testing
