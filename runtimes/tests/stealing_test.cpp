// How workers share tasks.

#include <algorithm>
#include <cerrno>
#include <thread>

#include "runtimes/core/scheduler.hpp"
#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

using Stealing = RuntimeTest;
INSTANTIATE_TEST_SUITE_P(, Stealing, ::testing::ValuesIn(settings(2)), ::testing::PrintToStringParamName());

/// Pending at its first poll, which hands its Waker to a task on the same worker.
struct HandOverWaker {
    Poll<> poll(Context& context) {
        if (std::exchange(polled, true)) return ready;
        blocker = Handle::current().spawn_on(worker_index(), wake_and_block(context.waker(), parker));
        return pending;
    }
    static Task<> wake_and_block(Waker waker, Parker& parker) {
        std::move(waker).wake();
        parker.park();
        co_return;
    }

    bool polled = false;
    Parker parker;
    JoinHandle<> blocker;
};

TASK_TEST(Stealing, RescuesATaskWhoseWakerThenBlocksTheWorker) {
    for (int round = 0; round < 10; ++round) {
        const std::uint64_t steals = test.runtime().counters().steals;
        HandOverWaker future;
        co_await future;
        EXPECT_GT(test.runtime().counters().steals, steals);
        future.parker.unpark();
        co_await future.blocker;
    }
}

TASK_TEST(Stealing, RescuesATaskWhoseSpawnerThenBlocksTheWorker) {
    Parker parker;
    const auto unpark = [&]() -> Task<std::size_t> {
        parker.unpark();
        co_return worker_index();
    };
    const std::size_t blocked = worker_index();
    JoinHandle<std::size_t> child = spawn(unpark());
    parker.park();
    const std::size_t thief = co_await child;
    EXPECT_NE(thief, blocked);
}

/// Spawned in its spawner's first run, the child is nested, and the woken task is on offer before it.
Task<> wake_spawn_and_block(Notify& notify) {
    Parker parker;
    const auto unpark = [&]() -> Task<> {
        parker.unpark();
        co_return;
    };
    notify.notify_one();
    JoinHandle<> child = spawn(unpark());
    EXPECT_TRUE(parker.park_until(Clock::now() + 20s));
    co_await child;
}

TASK_TEST(Stealing, RescuesANestedTaskBehindAWokenOne) {
    Notify notify;
    JoinHandle<> woken = spawn(notify.wait());
    co_await spawn_local(settle());
    const auto& workers = detail::current.worker->scheduler.workers;
    while (!workers[1 - worker_index()]->thief.is_idle()) co_await sleep(1ms);
    co_await spawn_local(wake_spawn_and_block(notify));
    co_await woken;
}

TASK_TEST(Stealing, LeavesLocalTasksWhereTheyAre) {
    const std::size_t home = worker_index();
    const auto where_it_runs = []() -> Task<std::size_t> { co_return worker_index(); };
    std::vector<JoinHandle<std::size_t>> children(20);
    for (auto& child : children) child = spawn_local(where_it_runs());
    std::this_thread::sleep_for(3ms);
    for (auto& child : children) {
        const std::size_t worker = co_await child;
        EXPECT_EQ(worker, home);
    }
    EXPECT_EQ(worker_index(), home);
}

/// The compiler may keep a thread-local's address across an await, though the thread has changed.
TASK_TEST(Stealing, LeavesATaskNoStaleThreadLocal) {
    for (int round = 0; round < 4; ++round) {
        const detail::Current* state = &detail::current;
        const int* error = &errno;
        HandOverWaker future;
        co_await future;
        EXPECT_NE(&detail::current, state);
        EXPECT_NE(&errno, error);
        future.parker.unpark();
        co_await future.blocker;
    }
}

/// Ends before it has started, and then gives a thief time to take the task, which is still running.
struct EndsAtOnce final : detail::Wait {
    bool start(detail::TaskHeader& task) {
        detail::park(task, *this);
        detail::resume(task);
        std::this_thread::sleep_for(5ms);
        has_started = true;
        return false;
    }
    [[nodiscard]] bool finish() const { return has_started; }
    void interrupt(detail::Interruption /*why*/) override {}

    std::atomic<bool> has_started = false;
};

TASK_TEST(Stealing, NeverTakesATaskThatHasNotSuspended) {
    EndsAtOnce wait;
    const bool had_started = co_await wait;
    EXPECT_TRUE(had_started);
}

TEST(StealQueues, OfFourGiveEachItemOnceAcrossTheWrap) {
    std::vector<std::atomic<int>> taken(50'000);
    detail::StealQueue<std::atomic<int>> queue(4, UINT32_MAX - 20'000);
    {
        const auto steal = [&](const std::stop_token& stop) {
            detail::StealQueue<std::atomic<int>> own(4, UINT32_MAX - 1);
            while (!stop.stop_requested()) {
                if (queue.steal_into(own) == 0) std::this_thread::yield();
                while (std::atomic<int>* item = own.pop()) ++*item;
            }
        };
        const std::jthread first(steal);
        const std::jthread second(steal);
        for (std::atomic<int>& item : taken) {
            while (!queue.push(&item)) {
                if (std::atomic<int>* oldest = queue.pop()) ++*oldest;
            }
        }
        while (std::atomic<int>* item = queue.pop()) ++*item;
    }
    EXPECT_EQ(std::count(taken.begin(), taken.end(), 1), std::ssize(taken));
}

}  // namespace
}  // namespace unpark::testing
