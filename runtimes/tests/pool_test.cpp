// The blocking pool.

#include <latch>
#include <set>
#include <thread>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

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

/// Only the first job calls a thread. Each thread calls the next, whether that is new or asleep.
TASK_TEST(Pool, GivesEachOfABurstOfBlockingJobsAThread) {
    constexpr int burst = 20;
    for (int round = 0; round < 3; ++round) {
        std::latch all(burst);
        std::vector<Task<std::thread::id>> jobs;
        while (jobs.size() < burst) {
            jobs.push_back(run_blocking([&all] {
                all.arrive_and_wait();
                return std::this_thread::get_id();
            }));
        }
        const std::vector<std::thread::id> threads = co_await when_all(std::move(jobs));
        EXPECT_EQ(std::set(threads.begin(), threads.end()).size(), burst);
    }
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

}  // namespace
}  // namespace unpark::testing
