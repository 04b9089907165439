// Building, running and shutting down a runtime.

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

TEST(Builders, RefuseWhatIsOutOfRange) {
    for (const Builder& bad :
         {Builder::current_thread().workers(2), Builder::multi_thread().workers(0),
          Builder::multi_thread().workers(1025), Builder::current_thread().blocking_threads(0),
          Builder::current_thread().latency_budget(0s), Builder::current_thread().latency_budget(2s),
          Builder::current_thread().limits({.ring_entries = 0}),
          Builder::current_thread().limits({.run_queue = 3}),
          Builder::current_thread().limits({.ring_buffers = 65536})}) {
        EXPECT_EQ(bad.build().error(), Errc::bad_option);
    }
    const Error unknown = Builder::current_thread().backend("kqueue").build().error();
    EXPECT_EQ(unknown, Errc::unknown_backend);
    EXPECT_NE(unknown.message().find("epoll, uring"), std::string::npos);
}

TEST(Builders, ChooseByNameThenByTheEnvironment) {
    ::setenv("UNPARK_BACKEND", "select", 1);
    EXPECT_EQ(Builder::current_thread().build().value().backend(), "select");
    EXPECT_EQ(Builder::current_thread().backend("poll").build().value().backend(), "poll");
    ::setenv("UNPARK_BACKEND", "kqueue", 1);
    EXPECT_EQ(Builder::current_thread().build().error(), Errc::unknown_backend);
    ::unsetenv("UNPARK_BACKEND");
    EXPECT_EQ(Builder::current_thread().build().value().backend(), make_driver("uring") ? "uring" : "epoll");
    EXPECT_EQ(unpark::run(value_after_yield(7)), 7);
}

CONFORMANCE_SUITE(Running);

Task<std::size_t> where_it_runs() { co_return worker_index(); }

TEST_P(Running, EachWorkerStartsOnceAndTakesWhatIsSentToIt) {
    std::atomic<std::size_t> numbers = 0;
    rebuild(builder().on_worker_start([&](std::size_t worker) { numbers += worker + 1; }));
    for (std::size_t worker = 0; worker < workers(); ++worker) {
        EXPECT_EQ(run(runtime().spawn_on(worker, where_it_runs())), worker);
    }
    EXPECT_EQ(numbers, workers() * (workers() + 1) / 2);
}

TEST_P(Running, ALoopTurnsUntilDoneOnceOrWithoutWaiting) {
    if (workers() > 1) {
        EXPECT_THROW(runtime().run(), UsageError);
        return;
    }
    EXPECT_FALSE(runtime().run());
    JoinHandle<> endless = runtime().spawn(sleep_until(never));
    for (int turn = 0; turn < 3; ++turn) EXPECT_TRUE(runtime().run(RunMode::no_wait));
    EXPECT_EQ(runtime().counters().parks, 0U);

    endless.cancel();
    const JoinHandle<> brief = runtime().spawn(sleep(2ms));
    while (!brief.is_finished()) {
        const std::uint64_t before = runtime().counters().loop_turns;
        runtime().run(RunMode::once);
        EXPECT_EQ(runtime().counters().loop_turns, before + 1);
    }
    JoinHandle<int> last = runtime().spawn(value_after_yield(7));
    EXPECT_FALSE(runtime().run());
    EXPECT_EQ(last.get(), 7);
}

TEST_P(Running, TasksComeFromManyThreads) {
    std::atomic<int> ran = 0;
    const auto count = [&]() -> Task<> {
        ++ran;
        co_return;
    };
    const auto send_many = [&, handle = runtime().handle()] {
        for (int task = 0; task < 2000; ++task) handle.spawn(count());
    };
    {
        const std::jthread first(send_many);
        const std::jthread second(send_many);
        run(until(ran, 4000));
    }
    runtime().shutdown();
    EXPECT_EQ(ran, 4000);
}

Task<std::int64_t> sum_in_a_tree(std::int64_t first, std::int64_t count) {
    if (count == 1) co_return first;
    std::array<JoinHandle<std::int64_t>, 10> parts;
    for (int part = 0; part < 10; ++part)
        parts[part] = spawn(sum_in_a_tree(first + part * count / 10, count / 10));
    std::int64_t sum = 0;
    for (auto& part : parts) {
        const std::int64_t value = co_await part;
        sum += value;
    }
    co_return sum;
}

TEST_P(Running, EveryTaskOfATreeRunsOnce) { EXPECT_EQ(run(sum_in_a_tree(0, 10'000)), 10'000 * 9'999 / 2); }

/// A ten-way tree, which counts its tasks.
struct Tree {
    Task<> grow(int levels) {
        std::array<JoinHandle<>, 10> children;
        if (levels > 0) {
            waiting += 10;
            for (auto& child : children) child = spawn(grow(levels - 1));
            most_waiting = std::max<int>(most_waiting, waiting);
            for (auto& child : children) co_await child;
            waiting -= 10;
        }
        ++ended;
    }

    std::atomic<int> waiting = 0;
    std::atomic<int> most_waiting = 0;
    std::atomic<int> ended = 0;
};

TASK_TEST(Running, ATreeRunsDepthFirst) {
    Tree tree;
    co_await spawn(tree.grow(5));
    EXPECT_EQ(tree.ended, 111'111);
    if (test.workers() > 1) co_return;  // How far it spreads then depends on when a thief comes.
    EXPECT_LT(tree.most_waiting, 500);
}

TASK_TEST(Running, ATreeHoldsUpNeitherOlderTasksNorItsSiblings) {
    if (test.workers() > 1) co_return;  // Where each task runs would depend on time.
    Tree tree;
    JoinHandle<> root = spawn(tree.grow(5));
    for (int turn = 0; turn < 3; ++turn) co_await yield();
    EXPECT_LT(tree.ended, 1000);
    co_await root;

    const auto progress = [&]() -> Task<int> { co_return tree.ended; };
    const auto beside_a_tree = [&]() -> Task<int> {
        JoinHandle<> first = spawn(tree.grow(5));
        const int seen = co_await spawn(progress());
        co_await first;
        co_return seen;
    };
    tree.ended = 0;
    const int seen = co_await spawn(beside_a_tree());
    EXPECT_LT(seen, 10'000);
}

TEST_P(Running, ItIsBuiltOnOneThreadRunOnASecondAndDestroyedOnAThird) {
    Connection parked = unix_pair();
    Connection dropped = unix_pair();
    const auto drop_soon = [](Stream stream) -> Task<> {
        co_await stream.write_all("x");
        stream = {};
    };
    std::jthread([&] {
        run(warm_up(parked));
        runtime().spawn(echo(std::move(parked.near)));
        run(sleep(1ms));
        // The loop stops for good in the turn that starts a close.
        const JoinHandle<> dropper = runtime().spawn(drop_soon(std::move(dropped.near)));
        while (!dropper.is_finished()) workers() == 1 ? void(runtime().run(RunMode::no_wait)) : run(yield());
    }).join();
    if (workers() == 1) std::jthread([&] { EXPECT_THROW(run(yield()), UsageError); }).join();
    std::jthread([&] { runtime().shutdown(); }).join();
}

CONFORMANCE_SUITE(Shutdown);

template <class A>
Task<> park_on(A awaitable, std::atomic<int>& started, std::atomic<int>& destroyed) {
    const CountsExit exit(destroyed);
    ++started;
    co_await awaitable;
    ADD_FAILURE() << "shutdown resumed a task";
}

Task<> hold_a_group(TaskGroup& group) {
    group.spawn(to_task(sleep_until(never)));
    co_return;
}

TEST_P(Shutdown, DestroysEachFrameOnceWithEveryKindOfWaitParked) {
    struct Never {
        static Poll<> poll(Context& /*context*/) { return pending; }
    };
    Connection first = unix_pair();
    Connection second = unix_pair();
    auto [pipe_in, pipe_out] = Stream::pipe().value();
    Listener listener = Listener::bind("127.0.0.1:0").value();
    UdpSocket datagrams = UdpSocket::bind("127.0.0.1:0").value();
    std::string room(16, '\0');
    const std::string too_much(1 << 20, 'x');
    Timer timer;
    run(warm_up(first));

    int parked = 0;
    std::atomic<int> started = 0;
    std::atomic<int> destroyed = 0;
    const auto park = [&](auto... awaitables) {
        (runtime().spawn(park_on(std::move(awaitables), started, destroyed)), ...);
        parked += sizeof...(awaitables);
    };
    park(first.near.receive(), second.near.read(bytes_of(room)), first.near.write_all(too_much),
         pipe_in.receive(), listener.accept(), datagrams.receive(bytes_of(room)), sleep(1h), timer.wait(),
         Never(), runtime().spawn(Never()), timeout(1h, Never()), shield(Never()),
         when_all(Never(), race(Never(), sleep(1h))), with_task_group(hold_a_group));
    run(until(started, parked));
    run(sleep(2ms));
    park(first.near.write_all(too_much));  // Waits its turn.
    run(until(started, parked));
    runtime().shutdown();
    EXPECT_EQ(destroyed, parked);
}

TEST_P(Shutdown, WaitsForAJobThatBorrowsAFrame) {
    std::atomic<int> begun = 0;
    std::atomic<int> destroyed = 0;
    int destroyed_during_job = -1;
    const auto lend = [&]() -> Task<> {
        const CountsExit exit(destroyed);
        std::string borrowed = "in the frame";
        const auto job = [&] {
            ++begun;
            std::this_thread::sleep_for(20ms);
            borrowed.assign(100, 'x');
            destroyed_during_job = destroyed;
        };
        co_await run_blocking(job);
    };
    rebuild(builder().blocking_threads(1)).spawn(timeout(1h, lend()));
    run(until(begun));
    runtime().spawn(run_blocking([] {}));
    runtime().shutdown();
    EXPECT_EQ(destroyed_during_job, 0);
    EXPECT_EQ(destroyed, 1);
}

TEST_P(Shutdown, CopesWithDestructorsThatSpawnAndCancel) {
    struct Busy {
        ~Busy() {
            spawn(sleep_for_ever(ended)).cancel();
            spawn_local(echo(std::move(unix_pair().near)));
            other.cancel();
            ++ended;
        }
        std::atomic<int>& ended;
        JoinHandle<> other;
    };
    std::atomic<int> started = 0;
    std::atomic<int> ended = 0;
    const auto hold = [&]() -> Task<> {
        const Busy busy{ended, spawn(sleep(1h))};
        ++started;
        co_await sleep(1h);
    };
    for (int task = 0; task < 4; ++task) runtime().spawn(hold());
    run(until(started, 4));
    runtime().shutdown();
    EXPECT_EQ(ended, 4);
}

TEST_P(Shutdown, RacesWithSpawnsFromOutside) {
    for (int round = 0; round < 10; ++round) {
        std::vector<JoinHandle<int>> accepted;
        std::atomic<int> sent = 0;
        std::jthread sender([&, handle = rebuild(builder()).handle()] {
            try {
                for (; sent < 1000; ++sent) accepted.push_back(handle.spawn(value_after_yield(7)));
            } catch (const UsageError&) {
                return;
            }
        });
        while (sent == 0) std::this_thread::yield();
        runtime().shutdown();
        sender.join();
        EXPECT_TRUE(std::ranges::all_of(accepted, &JoinHandle<int>::is_finished));
    }
}

TEST_P(Shutdown, LeavesSocketsAndChunksThatOutliveItUsable) {
    Connection connection = unix_pair();
    send_now(connection.far, "hello");
    const Chunk chunk = run(connection.near.receive()).value();
    rebuild(builder());
    EXPECT_EQ(chunk.text(), "hello");
    EXPECT_EQ(run(connection.near.receive()).error(), Errc::wrong_runtime);
    connection.near = {};
    EXPECT_EQ(run(read_to_end(connection.far)), "");
}

}  // namespace
}  // namespace unpark::testing
