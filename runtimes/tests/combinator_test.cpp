// when_all, race and task groups.

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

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

/// Waits as `Source` does, and notes whether an exception ended the wait.
template <class Source>
struct WatchForThrow {
    struct Wait {
        ~Wait() { threw = std::uncaught_exceptions() != 0; }
        bool start(detail::TaskHeader& task) { return inner.start(task); }
        [[nodiscard]] bool was_cancelled() const { return inner.was_cancelled(); }
        void finish() { static_cast<void>(inner.finish()); }

        decltype(std::declval<Source>().make_wait()) inner;
        bool& threw;
    };
    [[nodiscard]] Wait make_wait() const { return {source.make_wait(), *threw}; }

    Source source;
    bool* threw;
};

/// The winner ends before the loser has started, and then while it is parked.
template <class Source>
Task<> expect_quiet_loss(Source source) {
    const auto after_yields = [](int yields) -> Task<> {
        for (; yields > 0; --yields) co_await yield();
    };
    for (const int yields : {0, 1}) {
        bool threw = true;
        const WatchForThrow<Source> loser{source, &threw};
        auto raced = co_await race(after_yields(yields), loser);
        EXPECT_EQ(raced.winner, 0U);
        EXPECT_FALSE(raced.template get<1>());
        EXPECT_FALSE(threw);
    }
}

TASK_TEST(Combinators, AWaitLosesARaceWithoutAThrow) {
    Notify notify;
    Semaphore none(0);
    co_await expect_quiet_loss(sleep(1h));
    co_await expect_quiet_loss(notify.wait());
    co_await expect_quiet_loss(none.acquire());
}

Task<> unlock_and_throw(Mutex::Guard guard) {
    guard.release();
    throw std::runtime_error("on purpose");
    co_return;
}

Task<> lock_and_listen(Mutex& mutex, Notify& notify) {
    co_await thrown_by(when_all(mutex.lock(), notify.wait()));
    EXPECT_TRUE(mutex.try_lock());
}

/// Each time, a branch has the lock when its cancel is sent, and ends before that is delivered.
TASK_TEST(Combinators, ThatThrowHaveDestroyedEveryValue) {
    Mutex mutex;
    Task<> thrower = unlock_and_throw(mutex.try_lock().value());
    const std::string thrown = co_await thrown_by(when_all(mutex.lock(), std::move(thrower)));
    EXPECT_EQ(thrown, "on purpose");

    Mutex::Guard guard = mutex.try_lock().value();
    Notify notify;
    JoinHandle<> both = spawn_local(lock_and_listen(mutex, notify));
    co_await settle();
    guard.release();
    notify.notify_one();
    both.cancel();
    co_await both;
}

TASK_TEST(Combinators, ThatStartAfterACancelRunNoBranch) {
    std::atomic<int> started = 0;
    const auto too_late = [&]() -> Task<> {
        co_await thrown_by(to_task(sleep(1h)));
        co_await when_all(count_start(started), count_start(started));
    };
    const Result<> result = co_await timeout(1ms, too_late());
    EXPECT_EQ(result.error(), std::errc::timed_out);
    EXPECT_EQ(started, 0);
}

Task<> expect_home_after_branches(Stream& stream) {
    co_await when_all(stream.write_all("x"), yield());
    const std::size_t worker = worker_index();
    for (int turn = 0; turn < 3; ++turn) co_await yield();
    EXPECT_EQ(worker_index(), worker);
}

/// Each socket binds to the worker that has the fewest, which is often not where its task was.
TASK_TEST(Combinators, BranchesThatUseASocketLeaveTheirTaskOnItsWorker) {
    std::vector<Connection> connections(8);
    for (Connection& connection : connections) {
        connection = unix_pair();
        co_await spawn(expect_home_after_branches(connection.near));
    }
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

}  // namespace
}  // namespace unpark::testing
