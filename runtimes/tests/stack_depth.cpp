// The stack stays flat however many awaits follow each other, and however deep they nest. These tests are
// also built without optimisation, where g++ makes no tail calls.

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

constexpr int deep = 100'000;

/// Fails if a thread's stack is ever much deeper or shallower than at its first call in this test.
class StackGauge {
public:
    ~StackGauge() { EXPECT_LT(widest_, 64 * 1024); }

    [[gnu::noinline]] void sample() {
        thread_local std::intptr_t first = 0;
        thread_local int owner = -1;
        const auto here = reinterpret_cast<std::intptr_t>(__builtin_frame_address(0));
        if (std::exchange(owner, number_) != number_) first = here;
        if (std::abs(here - first) > widest_) widest_ = std::abs(here - first);
    }

private:
    static inline int made = 0;
    int number_ = made++;
    std::atomic<std::intptr_t> widest_ = 0;
};

struct SampledOnExit {
    ~SampledOnExit() { gauge.sample(); }
    StackGauge& gauge;
};

Task<int> one(StackGauge& gauge) {
    gauge.sample();
    co_return 1;
}

/// Nests `depth` calls, or spawned tasks, with `bottom` under them.
Task<int> nest(StackGauge& gauge, int depth, bool spawns, Task<> bottom) {
    const SampledOnExit exit{gauge};
    gauge.sample();
    if (depth == 0) {
        co_await bottom;
        co_return 0;
    }
    Task<int> inner = nest(gauge, depth - 1, spawns, std::move(bottom));
    if (spawns) inner = to_task(spawn(std::move(inner)));
    const int below = co_await inner;
    co_return below + 1;
}

Task<> hang(std::atomic<int>& reached) {
    ++reached;
    co_await sleep_until(never);
}

CONFORMANCE_SUITE(Stack);

TASK_TEST(Stack, AMillionAwaitsThatFinishAtOnce) {
    StackGauge gauge;
    int sum = 0;
    for (int i = 0; i < 1'000'000; ++i) {
        const int value = co_await one(gauge);
        sum += value;
    }
    EXPECT_EQ(sum, 1'000'000);
}

TEST_P(Stack, ADeepChainReturns) {
    StackGauge gauge;
    for (const bool spawns : {false, true}) EXPECT_EQ(run(nest(gauge, deep, spawns, to_task(yield()))), deep);
}

TEST_P(Stack, ADeepChainThrows) {
    StackGauge gauge;
    EXPECT_THROW(run(nest(gauge, deep, false, ignore_value(throw_after_yield()))), std::runtime_error);
}

TEST_P(Stack, ADeepChainOfJoinsIsCancelled) {
    StackGauge gauge;
    std::atomic<int> reached = 0;
    JoinHandle<int> top = runtime().spawn(nest(gauge, deep, true, hang(reached)));
    run(until(reached));
    top.cancel();
    EXPECT_THROW(run(top), Cancelled);
}

TEST_P(Stack, ADeepChainIsDestroyedByShutdown) {
    StackGauge gauge;
    for (const bool spawns : {false, true}) {
        std::atomic<int> reached = 0;
        JoinHandle<int> top = rebuild(builder()).spawn(nest(gauge, deep, spawns, hang(reached)));
        run(until(reached));
        runtime().shutdown();
        EXPECT_THROW(top.get(), Cancelled);
    }
}

}  // namespace
}  // namespace unpark::testing
