#include <atomic>
#include <vector>

#include "harness/workloads/in_process/definition.hpp"
#include "harness/workloads/in_process/hosted.hpp"
#include "unpark/stream.hpp"
#include "unpark/time.hpp"

namespace harness::on_runtime {
namespace {

using namespace definition;
using unpark::Task;

class Wake {
public:
    Task<std::uint64_t> run(std::uint64_t operations, Histogram& latency) {
        const std::uint64_t wakes = groups(operations, 1);
        for (std::uint64_t done = 0; done < wakes; ++done) {
            NextWake next{*this};
            co_await next;
            latency.record(thread_.acknowledge());
        }
        co_return wakes;
    }

private:
    /// `waker_` is the thread's from request() until it sets `woken_`, and the task's otherwise.
    struct NextWake {
        Wake& owner;
        bool requested = false;

        unpark::Poll<> poll(unpark::Context& context) {
            if (!std::exchange(requested, true)) {
                owner.waker_ = context.waker();
                owner.thread_.request();
                return unpark::pending;
            }
            if (!owner.woken_.exchange(false)) return unpark::pending;
            return unpark::ready;
        }
    };

    void wake() {
        unpark::Waker waker = std::move(waker_);
        woken_ = true;
        std::move(waker).wake();
    }

    unpark::Waker waker_;
    std::atomic<bool> woken_ = false;
    WakingThread thread_{[this] { wake(); }};
};

/// A task waits on each timer, as one does on a connection's idle timeout.
class TimerReset {
public:
    Task<> set_up() {
        const auto now = Clock::now();
        for (unpark::Timer& timer : timers_) {
            timer.reset(now + moves_.delay());
            auto waiter = unpark::spawn(wait_on(timer));
            if (&timer == &timers_.front()) first_ = std::move(waiter);
        }
        while (waiting_ < timer_count) co_await unpark::yield();
    }

    Task<std::uint64_t> run(std::uint64_t operations, Histogram& /*latency*/) {
        const auto now = Clock::now();
        move_timers(operations, now);
        timers_.front().reset(now);
        co_await first_;
        check_equal("timers fired", fired_.exchange(0), 1);
        timers_.front().reset(now + moves_.delay());
        first_ = unpark::spawn(wait_on(timers_.front()));
        co_await unpark::yield();
        co_return operations;
    }

private:
    void move_timers(std::uint64_t count, Clock::time_point now) {
        for (std::uint64_t done = 0; done < count; ++done) {
            unpark::Timer& timer = timers_[moves_.index()];
            timer.reset(now + moves_.delay());
        }
    }

    Task<> wait_on(unpark::Timer& timer) {
        ++waiting_;
        co_await timer.wait();
        ++fired_;
    }

    std::vector<unpark::Timer> timers_ = std::vector<unpark::Timer>(timer_count);
    TimerMoves moves_;
    unpark::JoinHandle<> first_;
    std::atomic<std::uint64_t> waiting_ = 0;
    std::atomic<std::uint64_t> fired_ = 0;
};

struct Sleep {
    static Task<std::uint64_t> run(std::uint64_t operations, Histogram& latency) {
        const std::uint64_t sleeps = groups(operations, 1);
        for (std::uint64_t done = 0; done < sleeps; ++done) {
            const auto deadline = Clock::now() + sleep_time;
            co_await unpark::sleep_until(deadline);
            latency.record(lateness(deadline));
        }
        co_return sleeps;
    }
};

class Idle {
public:
    Task<> set_up() {
        acceptor_ = unpark::spawn(accept(unpark::Listener::bind("127.0.0.1:0").value()));
        co_await unpark::yield();
    }

    Task<std::uint64_t> run(std::uint64_t operations, Histogram& /*latency*/) {
        const std::uint64_t units = groups(operations, 1);
        const auto deadline = Clock::now() + idle_length(units);
        co_await unpark::sleep_until(deadline);
        lateness(deadline);
        check_equal("the accepts that ended", acceptor_.is_finished() ? 1 : 0, 0);
        co_return units;
    }

private:
    static Task<> accept(unpark::Listener listener) {
        [[maybe_unused]] const auto stream = co_await listener.accept();
    }

    unpark::JoinHandle<> acceptor_;
};

}  // namespace

std::unique_ptr<InProcess> make_wake(unpark::Runtime runtime) { return host<Wake>(std::move(runtime)); }
std::unique_ptr<InProcess> make_timer_reset(unpark::Runtime runtime) {
    return host<TimerReset>(std::move(runtime));
}
std::unique_ptr<InProcess> make_sleep(unpark::Runtime runtime) { return host<Sleep>(std::move(runtime)); }
std::unique_ptr<InProcess> make_idle(unpark::Runtime runtime) { return host<Idle>(std::move(runtime)); }

}  // namespace harness::on_runtime
