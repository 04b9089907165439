// Starting, joining and detaching tasks.

#include <memory>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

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

}  // namespace
}  // namespace unpark::testing
