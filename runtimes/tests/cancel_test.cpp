// Cancelling a task at each stage of its life.

#include <thread>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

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

}  // namespace
}  // namespace unpark::testing
