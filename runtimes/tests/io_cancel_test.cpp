// Cancels that race with I/O, and queues that overflow.

#include <thread>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(IoCancels);

Task<> turns(int count) {
    for (; count > 0; --count) co_await yield();
}

/// A Result that an operation's task gave, or `operation_canceled` if the cancel kept it from starting.
template <class T>
Task<Result<T>> outcome_of(JoinHandle<Result<T>> task) {
    try {
        co_return co_await task;
    } catch (const Cancelled&) {
        co_return errno_error(ECANCELED);
    }
}

void connect_now(const Stream& stream, const Address& address) {
    EXPECT_EQ(::connect(stream.native_handle(), address.data(), address.size()), 0);
}

TASK_TEST(IoCancels, LoseNoConnectionOfARacingAccept) {
    Listener listener = Listener::bind(unix_address()).value();
    const Address address = listener.local_address().value();
    for (int round = 0; round < 1000; ++round) {
        const Stream client = Stream::adopt(::socket(AF_UNIX, SOCK_STREAM, 0)).value();
        JoinHandle<Result<Stream>> acceptor = spawn_local(listener.accept());
        co_await turns(round % 3);
        const bool connects_first = round % 2 == 0;
        connects_first ? connect_now(client, address) : acceptor.cancel();
        co_await turns(round % 5 / 2);
        connects_first ? acceptor.cancel() : connect_now(client, address);

        Result<Stream> accepted = co_await outcome_of(std::move(acceptor));
        if (accepted.error() == std::errc::operation_canceled) accepted = co_await listener.accept();
        send_now(client, std::to_string(round % 10));
        const std::string mark = co_await read_exactly(accepted.value(), 1);
        EXPECT_EQ(mark, std::to_string(round % 10));
    }
}

TASK_TEST(IoCancels, LeakNoDescriptorOfARacingOpen) {
    const std::string path = "/dev/null";
    for (int round = 0; round < 1000; ++round) {
        JoinHandle<Result<File>> opener = spawn_local(File::open(path));
        co_await turns(round % 4);
        opener.cancel();
        const Result<File> file = co_await outcome_of(std::move(opener));
        EXPECT_TRUE(file ? file->native_handle() >= 0 : file.error() == std::errc::operation_canceled);
    }
}

TASK_TEST(IoCancels, StopAConnectThatWaits) {
    const Listener listener = Listener::bind("127.0.0.1:0", 0).value();
    std::vector<Stream> queued;
    for (;;) {
        Result<Stream> stream = co_await timeout(2ms, Stream::connect(listener.local_address().value()));
        if (!stream) {
            EXPECT_EQ(stream.error(), std::errc::timed_out);
            co_return;
        }
        queued.push_back(std::move(*stream));
    }
}

Task<> trickle(Stream& stream, std::string_view bytes) {
    for (std::size_t at = 0; at < bytes.size(); at += 100) {
        co_await stream.write_all(bytes.substr(at, 100));
        co_await sleep(std::chrono::microseconds(at / 100 % 30));
    }
}

TASK_TEST(IoCancels, LeaveNoGapAndNoRepeatInWhatIsRead) {
    Connection connection = unix_pair();
    const std::string sent = pattern(30'000);
    JoinHandle<> writer = spawn(trickle(connection.far, sent));
    std::string received;
    std::string room(150, '\0');
    for (int round = 0; received.size() < sent.size(); ++round) {
        const std::chrono::microseconds limit(round % 23);
        if (round / 50 % 3 == 0) {
            const Result<std::size_t> count = co_await timeout(limit, connection.near.read(bytes_of(room)));
            if (count) received.append(room, 0, *count);
        } else if (round / 50 % 3 == 1) {
            const Result<Chunk> chunk = co_await timeout(limit, connection.near.receive());
            if (chunk) received += chunk->text();
        } else {
            auto raced = co_await race(connection.near.receive(), sleep(limit));
            if (raced.get<0>()) received += raced.get<0>()->value().text();
        }
    }
    co_await writer;
    EXPECT_TRUE(received == sent);
}

TASK_TEST(IoCancels, TellHowFarAWriteGot) {
    Connection connection = co_await connect_pair();
    connection.near.set_option(SOL_SOCKET, SO_SNDBUF, 65536).value();
    const std::string sent = pattern(2 << 20);
    const Transfer partial = co_await timeout(2ms, connection.near.write_all(sent));
    EXPECT_EQ(partial.error, std::errc::timed_out);
    EXPECT_GT(partial.bytes, 0U);
    connection.near.shutdown().value();
    const std::string received = co_await read_to_end(connection.far);
    EXPECT_TRUE(received == sent.substr(0, partial.bytes));
}

TASK_TEST(IoCancels, GiveTheBufferBack) {
    Connection connection = unix_pair();
    std::string room(5, '\0');
    const Result<std::size_t> count = co_await timeout(1ms, connection.near.read(bytes_of(room)));
    EXPECT_EQ(count.error(), std::errc::timed_out);
    room.replace(0, 5, "CANAR");
    send_now(connection.far, "hello");
    co_await sleep(1ms);
    const std::string received = co_await read_exactly(connection.near, 5);
    EXPECT_EQ(received, "hello");
    EXPECT_EQ(room, "CANAR");
}

TASK_TEST(IoCancels, OfAReadLeaveTheWriteAlone) {
    Connection connection = unix_pair();
    co_await warm_up(connection);
    const std::string sent = pattern(1 << 20);
    JoinHandle<> writer = spawn_local(send_and_end(connection.near, sent));
    co_await timeout(1ms, connection.near.receive());
    const std::string received = co_await read_to_end(connection.far);
    EXPECT_TRUE(received == sent);
    co_await writer;
}

/// The cancel is asked for when the read has its byte, and the next read takes over its pooled storage.
TASK_TEST(IoCancels, ThatComeLateSpareTheNextOperation) {
    Connection connection = unix_pair();
    std::string room(1, '\0');
    for (int round = 0; round < 100; ++round) {
        JoinHandle<Result<std::size_t>> early = spawn_local(connection.near.read(bytes_of(room)));
        co_await turns(1 + round % 2);
        send_now(connection.far, "a");
        co_await turns(round % 3);
        early.cancel();
        const Result<std::size_t> count = co_await early;
        JoinHandle<std::string> next = spawn_local(read_exactly(connection.near, count ? 1 : 2));
        co_await turns(2);
        send_now(connection.far, "b");
        const std::string rest = co_await next;
        EXPECT_EQ(rest, count ? "b" : "ab");
    }
}

CONFORMANCE_SUITE(Overflow);

Task<> read_until(Instant deadline, Stream& stream, bool pooled, std::atomic<int>& timed_out) {
    std::string room(1, '\0');
    Error error;
    if (pooled) {
        const Result<Chunk> chunk = co_await timeout_at(deadline, stream.receive());
        error = chunk.error();
    } else {
        const Result<std::size_t> count = co_await timeout_at(deadline, stream.read(bytes_of(room)));
        error = count.error();
    }
    if (error == std::errc::timed_out) ++timed_out;
}

TASK_TEST(Overflow, AThousandReadsWithOneDeadlineAllEndAndAWakeFollows) {
    std::vector<Connection> connections(500);
    std::vector<JoinHandle<>> readers;
    std::atomic<int> timed_out = 0;
    for (Connection& connection : connections) {
        connection = unix_pair();
        co_await warm_up(connection);
    }
    const Instant deadline = now() + 20ms;
    for (Connection& connection : connections) {
        readers.push_back(spawn_local(read_until(deadline, connection.near, true, timed_out)));
        readers.push_back(spawn_local(read_until(deadline, connection.far, false, timed_out)));
    }
    for (JoinHandle<>& reader : readers) co_await reader;
    EXPECT_EQ(timed_out, 1000);

    // Far more completions than a tiny ring holds, and a wake from another thread among them.
    for (const Connection& connection : connections) send_now(connection.far, "x");
    co_await run_blocking([] {});
    for (Connection& connection : connections) {
        const std::string received = co_await read_exactly(connection.near, 1);
        EXPECT_EQ(received, "x");
    }
    co_await run_blocking([] { std::this_thread::sleep_for(2ms); });
}

TASK_TEST(Overflow, AStalledConsumerStarvesNobodyOfBuffers) {
    Connection stalled = unix_pair();
    Connection other = unix_pair();
    co_await warm_up(stalled);
    co_await warm_up(other);
    const std::string sent = pattern(1 << 20);
    JoinHandle<> to_stalled = spawn_local(send_and_end(stalled.far, sent));
    const Result<Chunk> held = co_await stalled.near.receive();

    const auto both = co_await when_all(read_to_end(other.near), send_and_end(other.far, sent));
    EXPECT_TRUE(std::get<0>(both) == sent);
    for (int round = 0; round < 10; ++round) co_await settle();
    co_await expect_no_spin();
    const std::string rest = co_await read_to_end(stalled.near);
    EXPECT_TRUE(std::string(held.value().text()) + rest == sent);
    co_await to_stalled;
}

}  // namespace
}  // namespace unpark::testing
