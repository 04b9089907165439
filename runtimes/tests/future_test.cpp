// Futures, Wakers and Parkers.

#include <memory>
#include <mutex>
#include <thread>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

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

}  // namespace
}  // namespace unpark::testing
