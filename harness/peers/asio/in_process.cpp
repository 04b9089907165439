// Asio's own coroutines, with concrete executors, and with locking off unless another thread takes part.

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/experimental/concurrent_channel.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "harness/peers/asio/asio.hpp"
#include "harness/workloads/in_process/definition.hpp"

namespace harness::peers::native_asio {
namespace {

namespace asio = boost::asio;
using namespace definition;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;
template <class Result = void>
using Task = asio::awaitable<Result, Executor>;
constexpr asio::use_awaitable_t<Executor> awaited;

constexpr int one_running_thread = 1;

class OnContext : public InProcess {
public:
    explicit OnContext(int hint = BOOST_ASIO_CONCURRENCY_HINT_UNSAFE) : context_(hint) {}
    [[nodiscard]] LoopCounts counts() const override { return {}; }

protected:
    Executor executor() { return context_.get_executor(); }

    void spawn(Task<> task) {
        asio::co_spawn(executor(), std::move(task), [](const std::exception_ptr& failure) {
            if (failure) std::rethrow_exception(failure);
        });
    }

    /// Until there is no work left, or until stopped.
    void run_context() {
        context_.restart();
        context_.run();
    }

    asio::io_context context_;
};

/// Asio has no join handle. The completion handler takes the result, and run() ends with the last of them.
class Spawn final : public OnContext {
public:
    std::uint64_t run(std::uint64_t operations, Histogram&) override {
        const std::uint64_t batches = groups(operations, spawn_batch);
        for (std::uint64_t batch = 0; batch < batches; ++batch) {
            std::uint64_t sum = 0;
            asio::post(executor(), [&] {
                for (std::uint64_t number = 0; number < spawn_batch; ++number) {
                    asio::co_spawn(
                        executor(), identity(number),
                        [&sum](const std::exception_ptr&, std::uint64_t result) { sum += result; });
                }
            });
            run_context();
            check_sum(sum, spawn_batch);
        }
        return batches * spawn_batch;
    }

private:
    static Task<std::uint64_t> identity(std::uint64_t number) { co_return number; }
};

class Yield final : public OnContext {
public:
    std::uint64_t run(std::uint64_t operations, Histogram&) override {
        const std::uint64_t each = groups(operations, yield_tasks);
        YieldTally tally;
        for (std::uint64_t task = 0; task < yield_tasks; ++task) spawn(yielder(tally, each));
        run_context();
        tally.check(each, 1);
        return each * yield_tasks;
    }

private:
    Task<> yielder(YieldTally& tally, std::uint64_t count) {
        tally.enter();
        std::uint64_t yields = 0;
        for (; yields < count; ++yields) co_await asio::post(executor(), awaited);
        tally.leave(yields);
    }
};

class Channel final : public OnContext {
public:
    std::uint64_t run(std::uint64_t operations, Histogram&) override {
        spawn(ask(operations));
        spawn(answer(operations));
        run_context();
        return operations;
    }

private:
    using Numbers = asio::experimental::concurrent_channel<Executor, void(error_code, std::uint64_t)>;

    // try_send saves a trip through the scheduler whenever there is room.
    Task<> ask(std::uint64_t count) {
        std::uint64_t number = 0;
        for (std::uint64_t trip = 0; trip < count; ++trip) {
            if (!there_.try_send(error_code{}, number)) co_await there_.async_send({}, number, awaited);
            number = co_await back_.async_receive(awaited);
        }
        check_equal("the last number", number, count);
    }

    Task<> answer(std::uint64_t count) {
        for (std::uint64_t trip = 0; trip < count; ++trip) {
            const std::uint64_t number = co_await there_.async_receive(awaited);
            if (!back_.try_send(error_code{}, number + 1)) co_await back_.async_send({}, number + 1, awaited);
        }
    }

    Numbers there_{executor(), channel_capacity};
    Numbers back_{executor(), channel_capacity};
};

class Wake final : public OnContext {
public:
    Wake() : OnContext(one_running_thread) {}

    std::uint64_t run(std::uint64_t operations, Histogram& latency) override {
        latency_ = &latency;
        const std::uint64_t count = left_ = groups(operations, 1);
        thread_.request();
        run_context();
        return count;
    }

private:
    void woken() {
        latency_->record(thread_.acknowledge());
        if (--left_ > 0) return thread_.request();
        context_.stop();
    }

    asio::executor_work_guard<Executor> work_{executor()};
    Histogram* latency_ = nullptr;
    std::uint64_t left_ = 0;
    WakingThread thread_{[this] { asio::post(executor(), [this] { woken(); }); }};
};

class TimerReset final : public OnContext {
public:
    TimerReset() {
        const auto now = Clock::now();
        timers_.reserve(timer_count);
        while (timers_.size() < timer_count) move(timers_.emplace_back(executor()), now + moves_.delay());
    }

    std::uint64_t run(std::uint64_t operations, Histogram&) override {
        now_ = Clock::now();
        left_ = operations;
        asio::post(executor(), [this] { move_some(); });
        run_context();
        check_equal("timers fired", std::exchange(fired_, 0), 1);
        move(timers_.front(), now_ + moves_.delay());
        return operations;
    }

private:
    /// A move cancels a wait, whose handler has to run. Batches keep that queue short and in the cache.
    static constexpr std::uint64_t moves_per_turn = 256;

    void move_some() {
        for (std::uint64_t moved = 0; moved < moves_per_turn && left_ > 0; ++moved, --left_) {
            Timer& timer = timers_[moves_.index()];
            move(timer, now_ + moves_.delay());
        }
        if (left_ == 0) return move(timers_.front(), now_);
        asio::post(executor(), [this] { move_some(); });
    }

    void move(Timer& timer, Clock::time_point deadline) {
        timer.expires_at(deadline);
        timer.async_wait([this](error_code cancelled) {
            if (cancelled) return;
            ++fired_;
            context_.stop();
        });
    }

    std::vector<Timer> timers_;
    TimerMoves moves_;
    Clock::time_point now_;
    std::uint64_t left_ = 0;
    std::uint64_t fired_ = 0;
};

class Sleep : public OnContext {
public:
    std::uint64_t run(std::uint64_t operations, Histogram& latency) override {
        sleep(operations, sleep_time, latency);
        return operations;
    }

protected:
    void sleep(std::uint64_t count, Clock::duration time, Histogram& latency) {
        spawn(sleeper(count, time, latency));
        run_context();
    }

private:
    Task<> sleeper(std::uint64_t count, Clock::duration time, Histogram& latency) {
        for (std::uint64_t done = 0; done < count; ++done) {
            const auto deadline = Clock::now() + time;
            timer_.expires_at(deadline);
            co_await timer_.async_wait(awaited);
            latency.record(lateness(deadline));
        }
        context_.stop();
    }

    Timer timer_{executor()};
};

class Idle final : public Sleep {
public:
    Idle() {
        acceptor_.async_wait(asio::socket_base::wait_read, [](error_code) {});
    }

    std::uint64_t run(std::uint64_t operations, Histogram&) override {
        Histogram unreported;
        sleep(1, idle_length(operations), unreported);
        return operations;
    }

private:
    asio::basic_socket_acceptor<asio::ip::tcp, Executor> acceptor_{executor(),
                                                                   {asio::ip::address_v4::loopback(), 0}};
};

class Pool final : public OnContext {
public:
    Pool() : OnContext(one_running_thread) {}

    std::uint64_t run(std::uint64_t operations, Histogram&) override {
        count_ = groups(operations, 1);
        sum_ = 0;
        submit(0);
        run_context();
        check_sum(sum_, count_);
        return count_;
    }

private:
    void submit(std::uint64_t number) {
        if (number == count_) return context_.stop();
        asio::post(pool_, [this, number, submitter = std::this_thread::get_id()] {
            asio::post(executor(), [this, number, result = pool_job(number, submitter)] {
                sum_ += result;
                submit(number + 1);
            });
        });
    }

    asio::executor_work_guard<Executor> work_{executor()};
    std::uint64_t count_ = 0;
    std::uint64_t sum_ = 0;
    asio::thread_pool pool_{1};
};

}  // namespace

std::unique_ptr<InProcess> in_process(const Workload& workload, const Params&) {
    if (workload.name == "spawn") return std::make_unique<Spawn>();
    if (workload.name == "yield") return std::make_unique<Yield>();
    if (workload.name == "channel") return std::make_unique<Channel>();
    if (workload.name == "wake") return std::make_unique<Wake>();
    if (workload.name == "timer-reset") return std::make_unique<TimerReset>();
    if (workload.name == "sleep") return std::make_unique<Sleep>();
    if (workload.name == "pool") return std::make_unique<Pool>();
    if (workload.name == "idle") return std::make_unique<Idle>();
    throw std::invalid_argument("asio-native has no counterpart of " + workload.name);
}

}  // namespace harness::peers::native_asio
