// Mutex, Semaphore and Notify.

#include <thread>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Permits);

Task<> count_slowly(Mutex& mutex, int& count) {
    for (int i = 0; i < 100; ++i) {
        const auto guard = co_await mutex.lock();
        const int before = count;
        co_await yield();
        count = before + 1;
    }
}

TEST_P(Permits, AMutexExcludesTasksAndThreadsAcrossWaits) {
    Mutex mutex;
    int count = 0;
    std::vector<Task<>> tasks;
    for (std::size_t i = 0; i < 4; ++i)
        tasks.push_back(to_task(runtime().spawn_on(i % workers(), count_slowly(mutex, count))));
    std::jthread thread([&] {
        for (int i = 0; i < 100; ++i) {
            const auto guard = mutex.blocking_lock();
            ++count;
        }
    });
    run(when_all(std::move(tasks)));
    thread.join();
    EXPECT_EQ(count, 500);
}

TASK_TEST(Permits, ALargeRequestHoldsUpSmallOnesUntilItIsCancelled) {
    Semaphore semaphore(1);
    auto large = spawn_local(semaphore.acquire(2));
    co_await settle();
    auto small = spawn_local(semaphore.acquire());
    co_await settle();
    EXPECT_FALSE(small.is_finished());
    EXPECT_FALSE(semaphore.try_acquire());
    large.cancel();
    const std::string thrown = co_await thrown_by(to_task(large));
    EXPECT_EQ(thrown, cancelled);
    auto permit = co_await small;
    EXPECT_EQ(semaphore.available(), 0);
    permit.release();
    EXPECT_EQ(semaphore.available(), 1);
}

Task<> hold(Semaphore& semaphore) {
    const auto permit = co_await semaphore.acquire();
    co_await sleep(1h);
}

TASK_TEST(Permits, APermitForACancelledWaiterIsPassedOn) {
    Semaphore semaphore(0);
    auto first = spawn_local(hold(semaphore));
    co_await settle();
    auto second = spawn_local(semaphore.acquire());
    semaphore.add(1);
    first.cancel();
    auto permit = co_await second;
    permit.forget();
    const std::string thrown = co_await thrown_by(to_task(first));
    EXPECT_EQ(thrown, cancelled);
    EXPECT_EQ(semaphore.available(), 0);
}

CONFORMANCE_SUITE(Notifying);

TASK_TEST(Notifying, SeveralEarlyNotificationsAreKeptAsOne) {
    Notify notify;
    notify.notify_one();
    notify.notify_one();
    co_await notify.wait();
    auto again = co_await timeout(1ms, notify.wait());
    EXPECT_EQ(again.error(), std::errc::timed_out);
}

TASK_TEST(Notifying, ANotificationForACancelledWaiterIsPassedOnOnce) {
    Notify notify;
    auto first = spawn_local(notify.wait());
    co_await settle();
    auto second = spawn_local(notify.wait());
    co_await settle();
    notify.notify_one();
    first.cancel();
    const std::string thrown = co_await thrown_by(to_task(first));
    EXPECT_EQ(thrown, cancelled);
    co_await second;
    auto third = co_await timeout(1ms, notify.wait());
    EXPECT_EQ(third.error(), std::errc::timed_out);
}

TASK_TEST(Notifying, ABroadcastReachesEveryWaitMadeBeforeItAndNoOther) {
    Notify notify;
    auto first = spawn_local(notify.wait());
    auto second = spawn_local(notify.wait());
    co_await settle();
    auto not_yet_awaited = notify.wait();
    notify.notify_all();
    co_await when_all(first, second, not_yet_awaited);
    auto after = co_await timeout(1ms, notify.wait());
    EXPECT_EQ(after.error(), std::errc::timed_out);
}

}  // namespace
}  // namespace unpark::testing
