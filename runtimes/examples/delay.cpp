// A hand-written Future. It gives a copy of its Waker to a plain thread, which has it polled again.

#include <cstdio>
#include <mutex>
#include <thread>
#include <unpark/runtime.hpp>

using namespace std::chrono_literals;

namespace {

class Delay {
public:
    explicit Delay(unpark::Duration length) : deadline_(unpark::Clock::now() + length) {}

    unpark::Poll<> poll(unpark::Context& context) {
        const std::lock_guard lock(mutex_);
        if (unpark::Clock::now() >= deadline_) {
            std::puts("poll: ready");
            return unpark::ready;
        }
        std::puts("poll: pending");
        waker_ = context.waker();  // The latest one counts, as another task may poll next time.
        if (!thread_.joinable()) thread_ = std::jthread([this] { wake_at_deadline(); });
        return unpark::pending;
    }

private:
    void wake_at_deadline() {
        std::this_thread::sleep_until(deadline_);
        const std::lock_guard lock(mutex_);
        std::puts("thread: wake");
        waker_.wake_by_ref();
    }

    const unpark::Instant deadline_;
    std::mutex mutex_;
    unpark::Waker waker_;
    std::jthread thread_;
};

unpark::Task<> wait_a_moment() {
    Delay delay(200ms);
    co_await delay;
    std::puts("task: done");
}

}  // namespace

int main() { unpark::run(wait_a_moment()); }
