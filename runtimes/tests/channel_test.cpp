// Channels and oneshots.

#include <memory>
#include <numeric>
#include <thread>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Channels);

constexpr auto would_block = std::errc::operation_would_block;

Task<> produce(Sender<int> sender, int first, int count) {
    for (int item = first; item < first + count; ++item) {
        auto sent = co_await sender.send(item);
        EXPECT_TRUE(sent);
    }
}

Task<std::vector<int>> consume(Receiver<int> receiver, Duration patience) {
    std::vector<int> items;
    for (;;) {
        auto item = co_await timeout(patience, receiver.receive());
        if (item.error() == Errc::closed) co_return items;
        if (item) items.push_back(*item);
    }
}

std::vector<int> up_to(int count) {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

TEST_P(Channels, CarryEachItemOnceAndInOrderBetweenWorkers) {
    constexpr int each = 300;
    for (const std::size_t capacity : {0, 1, 7}) {
        auto [sender, receiver] = channel<int>(capacity);
        for (int i = 0; i < 4; ++i) runtime().spawn_on(i % workers(), produce(sender, i * each, each));
        runtime().spawn(produce(std::move(sender), 0, 0));
        auto other = runtime().spawn_on(workers() - 1, consume(receiver, 1h));
        std::vector<int> all;
        for (auto items : {run(consume(receiver, 1h)), other.get()}) {
            std::ranges::stable_sort(items, {}, [](int item) { return item / each; });
            EXPECT_TRUE(std::ranges::is_sorted(items));
            all.insert(all.end(), items.begin(), items.end());
        }
        std::ranges::sort(all);
        EXPECT_EQ(all, up_to(4 * each));
    }
}

TEST_P(Channels, ReceivesThatRaceATimeoutLeaveNoGapAndNoRepeat) {
    auto [sender, receiver] = channel<int>(1);
    const std::jthread producer([sender = std::move(sender)] {
        for (const int item : up_to(300)) EXPECT_TRUE(sender.blocking_send(item));
    });
    EXPECT_EQ(run(consume(receiver, 1us)), up_to(300));
}

Task<> produce_impatiently(Sender<std::unique_ptr<int>> sender, int count) {
    for (int number = 0; number < count; ++number) {
        auto item = std::make_unique<int>(number);
        for (;;) {
            auto sent = co_await timeout(1us, sender.send_from(item));
            EXPECT_EQ(sent.has_value(), item == nullptr);
            if (sent) break;
        }
    }
}

TEST_P(Channels, SendsThatRaceATimeoutLeaveNoGapAndNoRepeat) {
    auto [sender, receiver] = channel<std::unique_ptr<int>>(0);
    std::vector<int> items;
    std::jthread consumer([&items, receiver = std::move(receiver)] {
        while (auto item = receiver.blocking_receive()) items.push_back(**item);
    });
    run(produce_impatiently(std::move(sender), 300));
    consumer.join();
    EXPECT_EQ(items, up_to(300));
}

TEST_P(Channels, TryFormsNeverWaitAndKeepARefusedItem) {
    auto [sender, receiver] = channel<std::string>(1);
    EXPECT_EQ(receiver.try_receive().error(), would_block);
    EXPECT_TRUE(sender.try_send("first"));
    std::string second = "second";
    EXPECT_EQ(sender.try_send(std::move(second)).error(), would_block);
    EXPECT_EQ(second, "second");  // NOLINT(bugprone-use-after-move)
    sender.close();
    EXPECT_EQ(sender.try_send(second).error(), Errc::closed);
    EXPECT_EQ(receiver.try_receive().value(), "first");
    EXPECT_EQ(receiver.try_receive().error(), Errc::closed);
}

TASK_TEST(Channels, ClosingWakesEveryWaiter) {
    auto empty = channel<int>(1);
    auto full = channel<int>(0);
    std::vector<JoinHandle<Result<int>>> receives;
    std::vector<JoinHandle<Result<>>> sends;
    for (int i = 0; i < 3; ++i) {
        receives.push_back(spawn_local(empty.second.receive()));
        sends.push_back(spawn_local(full.first.send(i)));
    }
    co_await settle();
    empty.first.close();
    full.second.close();
    for (int i = 0; i < 3; ++i) {
        auto received = co_await receives[i];
        auto sent = co_await sends[i];
        EXPECT_EQ(received.error(), Errc::closed);
        EXPECT_EQ(sent.error(), Errc::closed);
    }
}

TEST_P(Channels, TheLastReceiverTakesTheUnreadItemsWithIt) {
    auto [sender, receiver] = channel<std::shared_ptr<int>>(1);
    const auto item = std::make_shared<int>();
    EXPECT_TRUE(sender.try_send(item));
    std::ignore = Receiver(std::move(receiver));
    EXPECT_EQ(item.use_count(), 1);
    EXPECT_TRUE(sender.is_closed());
}

TASK_TEST(Channels, AnItemOutrunsACancelOrGoesToTheNextReceiver) {
    auto ends = channel<int>(1);
    auto early = spawn_local(ends.second.receive());
    co_await settle();
    auto late = spawn_local(ends.second.receive());
    co_await settle();
    auto patient = spawn_local(ends.second.receive());
    co_await settle();
    EXPECT_TRUE(ends.first.try_send(1));
    early.cancel();
    late.cancel();
    EXPECT_TRUE(ends.first.try_send(2));
    auto results = co_await when_all(early, late, patient);
    EXPECT_EQ(std::get<0>(results).value(), 1);
    EXPECT_EQ(std::get<1>(results).error(), std::errc::operation_canceled);
    EXPECT_EQ(std::get<2>(results).value(), 2);
}

Task<> flood(Sender<int> sender, Receiver<int> receiver) {
    for (;;) {
        co_await sender.send(0);
        co_await receiver.receive();
    }
}

TASK_TEST(Channels, AReadyChannelDoesNotStarveATimeout) {
    auto ends = channel<int>(1);
    auto ended = co_await timeout(1ms, flood(ends.first, ends.second));
    EXPECT_EQ(ended.error(), std::errc::timed_out);
}

TEST_P(Channels, ShutdownPutsBackWhatWasNeverDelivered) {
    auto [sender, receiver] = channel<int>(1);
    Semaphore semaphore(0);
    Notify notify;
    Runtime stopped = Builder::current_thread().driver(backend(), GetParam().backend.make).build().value();
    stopped.spawn(receiver.receive());
    stopped.spawn(semaphore.acquire(2));
    stopped.spawn(notify.wait());
    stopped.block_on(settle());
    EXPECT_TRUE(sender.try_send(1));
    EXPECT_TRUE(sender.try_send(2));
    semaphore.add(2);
    notify.notify_one();
    stopped.shutdown();
    EXPECT_EQ(receiver.try_receive().value(), 1);
    EXPECT_EQ(receiver.try_receive().value(), 2);
    EXPECT_EQ(semaphore.available(), 2);
    run(notify.wait());
}

TASK_TEST(Channels, BlockingOnAWorkerIsRefused) {
    auto ends = channel<int>(1);
    EXPECT_THROW(std::ignore = ends.first.blocking_send(1), UsageError);
    EXPECT_THROW(std::ignore = ends.second.blocking_receive(), UsageError);
    co_return;
}

TASK_TEST(Channels, AOneshotCarriesOneValueOrTellsThatNoneWillCome) {
    auto kept = oneshot<int>();
    auto early = co_await timeout(1us, kept.second);
    EXPECT_EQ(early.error(), std::errc::timed_out);
    std::jthread sender([&kept] { EXPECT_TRUE(kept.first.send(7)); });
    auto value = co_await kept.second;
    sender.join();
    EXPECT_EQ(value.value(), 7);
    EXPECT_THROW(kept.first.send(8), UsageError);

    auto orphan = oneshot<int>().second;
    auto none = co_await orphan;
    EXPECT_EQ(none.error(), Errc::closed);
}

}  // namespace
}  // namespace unpark::testing
