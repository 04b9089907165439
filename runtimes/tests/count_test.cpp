// What the runtime costs, in counts that do not depend on how busy the machine is.

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <thread>

#include "runtimes/io/descriptor.hpp"
#include "runtimes/tests/heap.hpp"
#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Costs);

Task<> ask(Stream& stream, int requests) {
    for (; requests > 0; --requests) {
        co_await stream.write_all("hello");
        const Result<Chunk> reply = co_await timeout(1h, stream.receive());
        EXPECT_EQ(reply.value().text(), "hello");
    }
}

/// Each reply comes while nobody reads.
Task<> ask_and_read_late(Stream& stream, int requests) {
    for (; requests > 0; --requests) {
        co_await stream.write_all("hello");
        co_await settle();
        const Result<Chunk> reply = co_await stream.receive();
        EXPECT_EQ(reply.value().text(), "hello");
    }
}

Task<> spawn_and_join(int tasks) {
    for (; tasks > 0; --tasks) co_await spawn_local(value_after_yield(0));
}

Task<std::int64_t> allocations_when_warm() {
    Connection connection = co_await connect_pair();
    spawn_local(echo(std::move(connection.far)));
    std::int64_t before = 0;
    for (int pass = 0; pass < 2; ++pass) {
        before = *heap_allocations();
        co_await ask(connection.near, 500);
        co_await ask_and_read_late(connection.near, 20);
        co_await spawn_and_join(500);
    }
    co_return *heap_allocations() - before;
}

TEST_P(Costs, ARequestOrASpawnAllocatesNothingOnceWarm) {
    if (!heap_allocations()) GTEST_SKIP() << "the sanitizer owns the heap";
    // A list may still grow once or twice, when events happen to come together.
    EXPECT_LE(run(allocations_when_warm()), 4);
}

/// Beside these, it has its task's frame and 24 bytes in the Driver. malloc adds 8 bytes to each block.
TEST(IdleConnections, TakeThreeSmallBlocks) {
    EXPECT_LE(sizeof(detail::Spawned<void>), 136U);
    EXPECT_LE(sizeof(detail::Request), 104U);
    EXPECT_LE(sizeof(detail::Descriptor), 40U);
}

/// The server's system calls, for a client on a plain thread that asks on every connection and then reads.
Task<double> calls_per_request(std::size_t connections) {
    constexpr int rounds = 200;
    std::vector<Stream> clients;
    while (clients.size() < connections) {
        Connection connection = unix_pair();
        ::fcntl(connection.near.native_handle(), F_SETFL, 0);
        clients.push_back(std::move(connection.near));
        spawn_local(echo(std::move(connection.far)));
    }
    const auto read_replies = [&] {
        std::array<char, 8> reply{};
        for (const Stream& client : clients)
            EXPECT_EQ(::read(client.native_handle(), reply.data(), reply.size()), 5);
    };
    const auto send_requests = [&] {
        for (const Stream& client : clients) send_now(client, "hello");
    };
    const auto one_at_a_time = [&] {
        for (int round = 0; round < rounds; ++round) {
            send_requests();
            read_replies();
        }
    };
    co_await settle();
    const Handle runtime = Handle::current();
    const std::uint64_t before = runtime.counters().system_calls.value();
    if (connections == 1) co_await run_blocking(one_at_a_time);
    for (int round = 0; round < rounds && connections > 1; ++round) {
        send_requests();
        co_await settle();
        read_replies();
    }
    co_return static_cast<double>(*runtime.counters().system_calls - before) / (rounds * connections);
}

TEST_P(Costs, ARequestTakesFewSystemCalls) {
    struct Most {
        double alone;
        double in_a_batch;
    };
    const std::map<std::string, Most> limits{
        {"epoll", {3.1, 2.4}}, {"poll", {3.1, 2.4}}, {"select", {3.1, 2.4}}, {"uring", {2.1, 0.6}}};
    if (!limits.contains(backend())) GTEST_SKIP() << "its system calls are unseen, or depend on time";
    const double alone = run(calls_per_request(1));
    EXPECT_GE(alone, 1.0);
    EXPECT_LE(alone, limits.at(backend()).alone);
    EXPECT_LE(run(calls_per_request(32)), limits.at(backend()).in_a_batch);
}

TEST_P(Costs, SystemCallsAreUnknownWhereTheyAreUnseen) {
    const bool are_seen = GetParam().backend.make({}).value()->abilities().counts_system_calls;
    EXPECT_EQ(runtime().counters().system_calls.has_value(), are_seen);
}

/// Counts the workers that are asleep with no deadline.
class SleepSpy final : public Driver {
public:
    SleepSpy(std::unique_ptr<Driver> real, std::atomic<std::size_t>& asleep)
        : real_(std::move(real)), asleep_(asleep) {}

    [[nodiscard]] Abilities abilities() const override { return real_->abilities(); }
    void enter() override { real_->enter(); }
    Error attach(int descriptor, DescriptorKind kind) override { return real_->attach(descriptor, kind); }
    bool start(Operation& operation) override { return real_->start(operation); }
    void cancel(Operation& operation) override { real_->cancel(operation); }
    std::size_t dispatch() override { return real_->dispatch(); }
    void wake() override { real_->wake(); }
    void wait(Instant deadline) override {
        asleep_ += deadline == never ? 1 : 0;
        real_->wait(deadline);
        asleep_ -= deadline == never ? 1 : 0;
    }

private:
    std::unique_ptr<Driver> real_;
    std::atomic<std::size_t>& asleep_;
};

/// The kernel's count of the times that each thread has gone to sleep.
std::string sleeps_of(const std::vector<pid_t>& threads) {
    std::string counts;
    for (const pid_t thread : threads) {
        std::ifstream status("/proc/self/task/" + std::to_string(thread) + "/status");
        for (std::string line; std::getline(status, line);) {
            if (line.starts_with("voluntary_ctxt_switches")) counts += line;
        }
    }
    return counts;
}

template <class IsQuiet>
Task<bool> goes_quiet_after_work(IsQuiet& is_quiet) {
    Connection connection = co_await connect_pair();
    spawn(echo(std::move(connection.far)));
    co_await ask(connection.near, 50);
    co_await when_all(spawn(value_after_yield(1)), spawn(sleep(1ms)));
    // Settling takes a few wakeups, at times that depend on the machine.
    co_return co_await run_blocking([&is_quiet] {
        for (int attempt = 0; attempt < 200; ++attempt) {
            if (is_quiet()) return true;
        }
        return false;
    });
}

TEST_P(Costs, AnIdleRuntimeNeverWakesUnderAnyPolicy) {
    if (backend() == "nonblocking") GTEST_SKIP() << "it is the one back end that wakes when idle";
    for (const WaitPolicy policy : {WaitPolicy::balanced, WaitPolicy::latency, WaitPolicy::efficiency}) {
        std::atomic<std::size_t> asleep = 0;
        std::vector<pid_t> threads(workers());
        const auto spy = [&](const Limits& limits) -> Result<std::unique_ptr<Driver>> {
            return std::make_unique<SleepSpy>(GetParam().backend.make(limits).value(), asleep);
        };
        Runtime& idle = rebuild(
            builder().driver(backend(), spy).wait_policy(policy).on_worker_start([&](std::size_t worker) {
                threads[worker] = ::gettid();
            }));
        auto is_quiet = [&] {
            std::this_thread::sleep_for(2ms);
            if (asleep != workers()) return false;
            const auto before = std::pair(sleeps_of(threads), idle.counters().loop_turns);
            std::this_thread::sleep_for(20ms);
            return before == std::pair(sleeps_of(threads), idle.counters().loop_turns);
        };
        EXPECT_TRUE(run(goes_quiet_after_work(is_quiet))) << static_cast<int>(policy);
        idle.shutdown();
    }
}

Task<> wake_in_every_way(Connection& connection) {
    const auto pause = [] { std::this_thread::sleep_for(2ms); };
    co_await sleep(2ms);
    co_await run_blocking(pause);
    Timer timer;
    const std::jthread other([&] {
        pause();
        send_now(connection.far, "x");
        pause();
        timer.reset(Instant());
    });
    co_await connection.near.receive();
    co_await timer.wait();
}

TEST_P(Costs, EveryParkIsCountedUnderWhatEndedIt) {
    Connection connection = unix_pair();
    Counters counts;
    // On a busy machine the event may come before the park.
    for (int attempt = 0; attempt < 100; ++attempt) {
        run(runtime().spawn_on(0, wake_in_every_way(connection)));
        counts = runtime().counters();
        if (counts.wakes_by_io * counts.wakes_by_timer * counts.wakes_by_pool * counts.wakes_by_thread > 0)
            break;
    }
    runtime().shutdown();
    counts = runtime().counters();
    EXPECT_GT(
        std::min({counts.wakes_by_io, counts.wakes_by_timer, counts.wakes_by_pool, counts.wakes_by_thread}),
        0U);
    EXPECT_EQ(counts.parks, counts.wakes_by_io + counts.wakes_by_timer + counts.wakes_by_pool +
                                counts.wakes_by_thread + counts.wakes_by_nothing);
}

}  // namespace
}  // namespace unpark::testing
