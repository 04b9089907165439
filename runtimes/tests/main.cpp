// Runs the tests under a watchdog.

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace {

constexpr std::time_t longest_test_seconds = 60;
constexpr int all_skipped = 77;

/// A timer's signal, not a thread, which would take signals and wakeups that tests count.
class Watchdog final : public testing::EmptyTestEventListener {
public:
    Watchdog() {
        std::signal(SIGRTMAX, on_expiry);
        sigevent event{};
        event.sigev_notify = SIGEV_SIGNAL;
        event.sigev_signo = SIGRTMAX;
        ::timer_create(CLOCK_MONOTONIC, &event, &timer_);
    }

    void OnTestStart(const testing::TestInfo& /*test*/) override {
        const itimerspec limit{{}, {longest_test_seconds, 0}};
        ::timer_settime(timer_, 0, &limit, nullptr);
    }

private:
    static void on_expiry(int /*signal*/) {
        constexpr std::string_view message = "watchdog: the test hangs\n";
        [[maybe_unused]] const auto written = ::write(STDERR_FILENO, message.data(), message.size());
        std::abort();
    }

    timer_t timer_{};
};

void raise_descriptor_limit() {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int main(int count, char** arguments) {
    testing::InitGoogleTest(&count, arguments);
    raise_descriptor_limit();
    testing::UnitTest& tests = *testing::UnitTest::GetInstance();
    tests.listeners().Append(new Watchdog);
    const int status = RUN_ALL_TESTS();
    return status == 0 && tests.skipped_test_count() > 0 && tests.successful_test_count() == 0 ? all_skipped
                                                                                               : status;
}
