#include "unpark/fiber.hpp"

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtimes/tests/fixture.hpp"
#include "unpark/blocking.hpp"
#include "unpark/stream.hpp"
#include "unpark/timeout.hpp"

namespace unpark::testing {
namespace {

using fiber::wait;

Task<int> doubled_later(int number) {
    co_await sleep(100us);
    if (number < 0) throw std::domain_error("negative");
    co_return 2 * number;
}

void sleep_for_good(std::shared_ptr<int> /*held*/) { wait(sleep(24h)); }

CONFORMANCE_SUITE(Fibers);

TEST_P(Fibers, WaitOnEveryKindOfAwaitable) {
    const auto result = run(fiber::task([] {
        EXPECT_EQ(wait(doubled_later(1)), 2);
        EXPECT_EQ(wait(spawn(doubled_later(2))), 4);
        EXPECT_EQ(wait(run_blocking([] { return 5; })), 5);
        EXPECT_THROW(wait(doubled_later(-1)), std::domain_error);
        const auto inner = [](std::unique_ptr<int> number) { return wait(doubled_later(*number)); };
        return std::make_unique<int>(wait(fiber::task(inner, std::make_unique<int>(3))));
    }));
    EXPECT_EQ(*result, 6);
    EXPECT_THROW(run(fiber::task([] { wait(doubled_later(-1)); })), std::domain_error);
}

TEST_P(Fibers, TalkOverSockets) {
    const std::string text(1 << 20, 'x');
    const std::string received = run(fiber::task([&text] {
        auto [near, far] = Stream::pair().value();
        auto writer = spawn(
            fiber::task([&text](Stream stream) { return wait(stream.write_all(text)); }, std::move(far)));
        std::string all;
        for (Chunk chunk; !(chunk = wait(near.receive()).value()).empty();) all += chunk.text();
        EXPECT_EQ(wait(writer).value(), text.size());
        return all;
    }));
    EXPECT_TRUE(received == text);
}

TEST_P(Fibers, EachKeepsItsOwnExceptionAndItsWorker) {
    const auto suspend_in_catch = [](int number) {
        const std::size_t worker = worker_index();
        try {
            throw std::runtime_error(std::to_string(number));
        } catch (...) {
            for (int turn = 0; turn < 20; ++turn) {
                wait(yield());
                wait(sleep(10us * (number % 5)));
                EXPECT_EQ(worker_index(), worker);
            }
            throw;
        }
    };
    run(fiber::task([&] {
        std::vector<JoinHandle<>> fibers(20);
        for (int number = 0; number < 20; ++number)
            fibers[number] = spawn(fiber::task(suspend_in_catch, number));
        for (int number = 0; number < 20; ++number) {
            try {
                wait(fibers[number]);
                ADD_FAILURE() << "nothing was thrown";
            } catch (const std::runtime_error& error) {
                EXPECT_EQ(error.what(), std::to_string(number));
            }
            EXPECT_FALSE(std::current_exception());
        }
    }));
}

TEST_P(Fibers, OneThatWaitsWhileUnwindingDoesNotShowInAnother) {
    struct WaitsAtTheEnd {
        ~WaitsAtTheEnd() {
            EXPECT_EQ(wait(spawn_local(fiber::task([] { return std::uncaught_exceptions(); }))), 0);
            EXPECT_EQ(std::uncaught_exceptions(), 1);
        }
    };
    const auto fail = [] {
        const WaitsAtTheEnd guard;
        throw std::domain_error("failed");
    };
    EXPECT_THROW(run(fiber::task(fail)), std::domain_error);
}

TEST_P(Fibers, CancelsAndTimeoutsUnwindThem) {
    run(fiber::task([] {
        const auto held = std::make_shared<int>();
        EXPECT_EQ(wait(timeout(1ms, fiber::task(sleep_for_good, held))).error(), std::errc::timed_out);
        auto sleeper = spawn_local(fiber::task(sleep_for_good, held));
        wait(sleep(1ms));
        sleeper.cancel();
        EXPECT_THROW(wait(sleeper), Cancelled);
        EXPECT_EQ(held.use_count(), 1);
    }));
}

TEST_P(Fibers, ShutdownUnwindsThemWithoutGoingOn) {
    const auto held = std::make_shared<int>();
    int unwound = 0;
    const auto nested = [&] {
        try {
            wait(fiber::task(sleep_for_good, held));
        } catch (const fiber::Unwinding&) {
            ++unwound;
            EXPECT_THROW(wait(yield()), fiber::Unwinding);
            throw;
        }
        ADD_FAILURE() << "it was resumed";
    };
    run(fiber::task([&] {
        spawn_local(fiber::task(nested));
        while (held.use_count() == 1) wait(yield());
    }));
    runtime().shutdown();
    EXPECT_EQ(unwound, 1);
    EXPECT_EQ(held.use_count(), 1);
}

TEST_P(Fibers, OneThatNeverHasToWaitStarvesNobody) {
    run(fiber::task([] {
        auto sleeper = spawn_local(doubled_later(1));
        while (!sleeper.is_finished()) wait(sleep(0s));
        EXPECT_EQ(wait(sleeper), 2);
    }));
}

Task<> wait_outside_a_fiber() {
    wait(yield());
    co_return;
}

TEST(FiberMisuse, IsAUsageError) {
    EXPECT_THROW(wait(yield()), UsageError);
    EXPECT_THROW(run(fiber::task([] { wait(wait_outside_a_fiber()); })), UsageError);
    EXPECT_THROW(run(fiber::task(fiber::StackSize{100}, [] {})), UsageError);
    EXPECT_THROW(run(fiber::task(fiber::StackSize{SIZE_MAX}, [] {})), UsageError);
}

/// Takes at least a KiB of stack for each level.
[[gnu::noinline]] int descend(int levels) {
    auto* const frame = static_cast<volatile char*>(__builtin_alloca(1024));
    frame[0] = 1;
    return levels == 0 ? 0 : descend(levels - 1) + frame[0];
}

TEST(FiberStackDeathTest, HoldsWhatWasAskedForAndFaultsBeyondIt) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_EQ(run(fiber::task(fiber::StackSize{4 << 20}, descend, 1000)), 1000);
    EXPECT_DEATH(run(fiber::task(fiber::StackSize{64 << 10}, descend, 80)), "");
}

}  // namespace
}  // namespace unpark::testing
