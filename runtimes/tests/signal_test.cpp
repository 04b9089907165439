#include <unistd.h>

#include "runtimes/tests/fixture.hpp"
#include "unpark/blocking.hpp"
#include "unpark/signals.hpp"
#include "unpark/timeout.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Signalling);

/// ThreadSanitizer holds a handler back until its thread next calls the C library, which a thread that sleeps
/// in a raw system call never does. So there the kernel cannot be left to pick the thread.
void signal_the_process() {
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
    std::raise(SIGUSR1);
    return;
#endif
#endif
    ::kill(::getpid(), SIGUSR1);
}

TASK_TEST(Signalling, ArrivesWhicheverOlderThreadTakesIt) {
    co_await run_blocking([] {});
    auto signals = Signals::listen({SIGUSR1}).value();
    for (int route = 0; route < 3; ++route) {
        auto heard = spawn(signals.next());
        co_await yield();
        if (route == 0) std::raise(SIGUSR1);
        if (route == 1) signal_the_process();
        if (route == 2) co_await run_blocking(std::raise, SIGUSR1);
        auto number = co_await heard;
        EXPECT_EQ(number.value(), SIGUSR1);
    }
}

TEST_P(Signalling, AFloodOfOneHidesNoOtherAndEachListenerHears) {
    auto both = Signals::listen({SIGUSR1, SIGUSR2}).value();
    auto one = Signals::listen({SIGUSR2}).value();
    for (int i = 0; i < 100; ++i) std::raise(SIGUSR1);
    std::raise(SIGUSR2);
    EXPECT_EQ(run(both.next()).value(), SIGUSR1);
    EXPECT_EQ(run(both.next()).value(), SIGUSR2);
    EXPECT_EQ(run(one.next()).value(), SIGUSR2);
    EXPECT_EQ(run(timeout(1ms, both.next())).error(), std::errc::timed_out);
    std::raise(SIGUSR1);
    EXPECT_EQ(run(both.next()).value(), SIGUSR1);
}

TEST(Signals, TheLastListenerRestoresTheOldDisposition) {
    static volatile std::sig_atomic_t handled = 0;
    handled = 0;
    const auto before = std::signal(SIGUSR1, [](int) { handled = 1; });
    {
        const auto outer = Signals::listen({SIGUSR1}).value();
        EXPECT_TRUE(Signals::listen({SIGUSR1}));
        std::raise(SIGUSR1);
        EXPECT_EQ(handled, 0);
    }
    std::raise(SIGUSR1);
    EXPECT_EQ(handled, 1);
    std::signal(SIGUSR1, before);
}

TEST(Signals, RefusesWhatCannotBeListenedTo) {
    EXPECT_EQ(Signals::listen({}).error(), std::errc::invalid_argument);
    for (const int number : {-1, 0, SIGKILL, SIGSTOP, SIGSEGV, NSIG})
        EXPECT_EQ(Signals::listen({SIGUSR1, number}).error(), std::errc::invalid_argument) << number;
}

}  // namespace
}  // namespace unpark::testing
