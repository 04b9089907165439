// Streams over TCP, Unix sockets and pipes.

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <set>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Streams);

Task<> expect_echo(std::string address) {
    Connection connection = co_await connect_pair(std::move(address));
    EXPECT_EQ(connection.near.peer_address().value(), connection.far.local_address().value());
    EXPECT_NE(::fcntl(connection.far.native_handle(), F_GETFD) & FD_CLOEXEC, 0);
    JoinHandle<> server = spawn(echo(std::move(connection.far)));
    const std::string sent = pattern(1 << 20);
    const auto both = co_await when_all(read_to_end(connection.near), send_and_end(connection.near, sent));
    EXPECT_TRUE(std::get<0>(both) == sent);
    co_await server;
}

TEST_P(Streams, EchoOverIpv4) { run(expect_echo("127.0.0.1:0")); }

TEST_P(Streams, EchoOverIpv6) {
    if (const Error error = Listener::bind("[::1]:0").error()) GTEST_SKIP() << "no IPv6: " << error.message();
    run(expect_echo("[::1]:0"));
}

TEST_P(Streams, EchoOverUnixSockets) {
    const TemporaryDirectory directory;
    run(expect_echo(directory / "socket"));
    run(expect_echo(unix_address()));
}

TASK_TEST(Streams, ConnectByNameAndHaveOptions) {
    Listener listener = Listener::bind("127.0.0.1:0").value();
    const Address address = listener.local_address().value();
    EXPECT_EQ(Listener::bind(address).error(), std::errc::address_in_use);
    const std::string name = "localhost:" + std::to_string(address.port());
    const auto found = co_await resolve(name);
    EXPECT_NE(std::ranges::find(found.value(), address), found->end());
    const Result<Stream> near = co_await Stream::connect(name);
    const Result<Stream> far = co_await listener.accept();
    EXPECT_EQ(near.value().option(IPPROTO_TCP, TCP_NODELAY).value(), 1);
    EXPECT_EQ(far.value().option(IPPROTO_TCP, TCP_NODELAY).value(), 1);
    near->set_option(SOL_SOCKET, SO_KEEPALIVE, 1).value();
    EXPECT_EQ(near->option(SOL_SOCKET, SO_KEEPALIVE).value(), 1);

    const std::string no_port = "localhost";
    const Result<Stream> refused = co_await Stream::connect(no_port);
    EXPECT_EQ(refused.error(), Errc::bad_address);
}

TASK_TEST(Streams, MixBothKindsOfReadInOrder) {
    Connection connection = unix_pair();
    co_await warm_up(connection);
    const std::string sent = pattern(300'000);
    JoinHandle<> writer = spawn(send_and_end(connection.far, sent));
    std::string received;
    while (received.size() < sent.size()) {
        const Result<Chunk> chunk = co_await connection.near.receive();
        received += chunk.value().text();
        const std::string few = co_await read_exactly(connection.near, 7);
        received += few;
    }
    co_await writer;
    EXPECT_TRUE(received == sent);
}

Task<> expect_bytes_then_end(std::string address, bool closes) {
    Connection connection = co_await connect_pair(std::move(address));
    co_await warm_up(connection);
    JoinHandle<std::string> reader = spawn_local(read_to_end(connection.near));
    co_await settle();
    send_now(connection.far, "first ");
    send_now(connection.far, "last");
    if (closes) {
        connection.far = {};
    } else {
        connection.far.shutdown().value();
    }
    const std::string received = co_await reader;
    EXPECT_EQ(received, "first last");
    for (int again = 0; again < 3; ++again) {
        const Result<Chunk> end = co_await connection.near.receive();
        EXPECT_TRUE(end.value().empty());
    }
    co_await expect_no_spin();
    if (closes) co_return;
    co_await send_and_end(connection.near, "reply");
    const std::string reply = co_await read_to_end(connection.far);
    EXPECT_EQ(reply, "reply");
}

TEST_P(Streams, GiveEveryByteAndThenTheEndThatCameWithThem) {
    for (const bool closes : {false, true}) {
        run(expect_bytes_then_end("127.0.0.1:0", closes));
        run(expect_bytes_then_end(unix_address(), closes));
    }
}

TASK_TEST(Streams, ReportAResetOnce) {
    Connection connection = co_await connect_pair();
    co_await warm_up(connection);
    JoinHandle<Result<Chunk>> reader = spawn_local(connection.near.receive());
    co_await settle();
    reset(std::move(connection.far));
    const Result<Chunk> first = co_await reader;
    EXPECT_EQ(first.error(), std::errc::connection_reset);
    const Result<Chunk> second = co_await connection.near.receive();
    EXPECT_TRUE(second.value().empty());
    co_await expect_no_spin();
}

TASK_TEST(Streams, ReportARefusedConnect) {
    // A port that is ours, so that nobody listens on it.
    const Address any = Address::parse("127.0.0.1:0").value();
    const Stream holder = Stream::adopt(::socket(AF_INET, SOCK_STREAM, 0)).value();
    EXPECT_EQ(::bind(holder.native_handle(), any.data(), any.size()), 0);
    const Result<Stream> refused = co_await Stream::connect(holder.local_address().value());
    EXPECT_EQ(refused.error(), std::errc::connection_refused);
    co_await expect_no_spin();
}

TASK_TEST(Streams, AreNeverLeftUnconnectedByAFullUnixBacklog) {
    const Listener listener = Listener::bind(unix_address(), 1).value();
    std::vector<Stream> queued;
    for (;;) {
        Result<Stream> stream = co_await Stream::connect(listener.local_address().value());
        if (!stream) {
            EXPECT_EQ(stream.error(), std::errc::resource_unavailable_try_again);
            co_return;
        }
        stream->peer_address().value();
        queued.push_back(std::move(*stream));
    }
}

Task<Error> write_until_it_fails(Stream& stream) {
    for (;;) {
        const Transfer sent = co_await stream.write_all("x");
        if (!sent) co_return sent.error;
    }
}

TASK_TEST(Streams, WhosePeerHasClosedFailWithoutSigpipe) {
    Connection tcp = co_await connect_pair();
    tcp.far = {};
    Stream local = std::move(unix_pair().near);
    Stream pipe = std::move(Stream::pipe().value().second);
    const std::array<std::span<const std::byte>, 1> pieces{std::as_bytes(std::span("x"))};
    for (Stream* stream : {&tcp.near, &local, &pipe}) {
        const Error error = co_await write_until_it_fails(*stream);
        EXPECT_EQ(error, std::errc::broken_pipe);
        const Transfer vectored = co_await stream->write_vectored(pieces);
        EXPECT_EQ(vectored.error, std::errc::broken_pipe);
    }
}

TASK_TEST(Streams, HoldBackAPeerThatSendsAndNeverReads) {
    Connection flood = unix_pair();
    co_await warm_up(flood);
    JoinHandle<> server = spawn_local(echo(std::move(flood.near)));
    const std::string too_much(8 << 20, 'x');
    JoinHandle<Transfer> sender = spawn_local(flood.far.write_all(too_much));
    for (int round = 0; round < 50; ++round) co_await settle();

    Connection other = unix_pair();
    spawn_local(echo(std::move(other.far)));
    co_await send_and_end(other.near, "hello");
    const std::string reply = co_await read_to_end(other.near);
    EXPECT_EQ(reply, "hello");
    co_await expect_no_spin();
    sender.cancel();
    const Transfer sent = co_await sender;
    EXPECT_LT(sent.bytes, 3U << 20U);
}

TASK_TEST(Streams, KeepTwoWritersWholeAndInOrderThroughATinyBuffer) {
    Connection connection = unix_pair();
    connection.near.set_option(SOL_SOCKET, SO_SNDBUF, 1).value();
    const std::string first = pattern(50'000, 1);
    const std::string second = pattern(50'000, 2);
    JoinHandle<Transfer> first_writer = spawn_local(connection.near.write_all(first));
    JoinHandle<Transfer> withdrawn = spawn_local(connection.near.write_all("never sent"));
    JoinHandle<> second_writer = spawn_local(send_and_end(connection.near, second));
    co_await settle();
    withdrawn.cancel();
    std::string received;
    for (std::size_t before = 1; before != received.size();) {
        before = received.size();
        const std::string few = co_await read_exactly(connection.far, 777);
        received += few;
    }
    EXPECT_TRUE(received == first + second);
    const Transfer nothing = co_await withdrawn;
    EXPECT_EQ(nothing.bytes, 0U);
    EXPECT_EQ(nothing.error, std::errc::operation_canceled);
    co_await second_writer;
}

TASK_TEST(Streams, WithdrawAWriteFromAnyPlaceInTheQueue) {
    const std::string too_much(1 << 20, 'x');
    const std::array<std::string_view, 3> queued{"a", "b", "c"};
    for (std::size_t withdrawn = 0; withdrawn < queued.size(); ++withdrawn) {
        Connection connection = unix_pair();
        std::vector<JoinHandle<Transfer>> writers;
        for (const std::string_view text : {std::string_view(too_much), queued[0], queued[1], queued[2]})
            writers.push_back(spawn_local(connection.near.write_all(text)));
        co_await settle();
        writers[1 + withdrawn].cancel();
        JoinHandle<> last = spawn_local(send_and_end(connection.near, "d"));
        const std::string received = co_await read_to_end(connection.far);
        EXPECT_EQ(received.substr(too_much.size()), std::string("abcd").erase(withdrawn, 1));
        for (auto& writer : writers) co_await writer;
        co_await last;
    }
}

TASK_TEST(Streams, FinishAReplyThatFindsTheSocketFull) {
    Connection connection = unix_pair();
    std::size_t filled = 0;
    const std::string filler(4096, 'x');
    for (ssize_t count = 0; count >= 0;
         count = ::send(connection.near.native_handle(), filler.data(), filler.size(), 0))
        filled += static_cast<std::size_t>(count);
    JoinHandle<> server = spawn_local(echo(std::move(connection.near)));
    co_await settle();
    send_now(connection.far, "hello");
    co_await settle();
    const std::string received = co_await read_exactly(connection.far, filled + 5);
    EXPECT_EQ(received.substr(filled), "hello");
    co_await connection.far.close();
    co_await server;
}

TASK_TEST(Streams, GoFromSmallMessagesToBulkAndBack) {
    Connection connection = co_await connect_pair();
    JoinHandle<> server = spawn_local(echo(std::move(connection.far)));
    for (unsigned message = 0; message < 40; ++message) {
        const std::string sent = pattern(message % 13 == 1 ? 1 << 20 : 50, message);
        const auto both =
            co_await when_all(read_exactly(connection.near, sent.size()), connection.near.write_all(sent));
        EXPECT_TRUE(std::get<0>(both) == sent) << message;
    }
    co_await connection.near.close();
    co_await server;
}

Task<> expect_vectored(Stream& from, Stream& to) {
    std::string sent = pattern(400'000);
    std::vector<std::span<const std::byte>> pieces;  // More than IOV_MAX, and some empty.
    for (std::size_t at = 0; at < sent.size(); at += pieces.back().size()) {
        pieces.emplace_back(bytes_of(sent).subspan(at, std::min(pieces.size() % 300, sent.size() - at)));
    }
    const auto both = co_await when_all(read_exactly(to, sent.size()), from.write_vectored(pieces));
    EXPECT_TRUE(std::get<0>(both) == sent);
    EXPECT_EQ(std::get<1>(both).value(), sent.size());
}

TASK_TEST(Streams, AndPipesWriteManyPieces) {
    Connection connection = unix_pair();
    co_await expect_vectored(connection.near, connection.far);
    std::pair<Stream, Stream> pipe = Stream::pipe().value();
    co_await expect_vectored(pipe.second, pipe.first);
    pipe.second = {};
    const Result<Chunk> end = co_await pipe.first.receive();
    EXPECT_TRUE(end.value().empty());
}

TASK_TEST(Streams, WriteNothingWithoutFuss) {
    Connection connection = unix_pair();
    const Transfer sent = co_await connection.near.write_all("");
    EXPECT_EQ(sent.value(), 0U);
    co_await send_and_end(connection.near, "x");
    const std::string received = co_await read_to_end(connection.far);
    EXPECT_EQ(received, "x");
}

TASK_TEST(Streams, AdoptWhatCannotBePolledAndHighDescriptors) {
    Stream null = Stream::adopt(::open("/dev/null", O_RDONLY)).value();
    const Result<Chunk> end = co_await null.receive();
    EXPECT_TRUE(end.value().empty());
    EXPECT_EQ(Stream::adopt(-1).error(), std::errc::bad_file_descriptor);
    EXPECT_EQ(Stream::adopt(::socket(AF_INET, SOCK_DGRAM, 0)).error(), std::errc::wrong_protocol_type);

    const Connection connection = unix_pair();
    Stream high = Stream::adopt(::fcntl(connection.near.native_handle(), F_DUPFD, 1500)).value();
    JoinHandle<std::string> reader = spawn_local(read_exactly(high, 5));
    co_await settle();
    send_now(connection.far, "hello");
    const std::string received = co_await reader;
    EXPECT_EQ(received, "hello");
}

TASK_TEST(Streams, RefuseASecondReadAndUseAfterClose) {
    Connection connection = unix_pair();
    JoinHandle<std::string> first = spawn_local(read_exactly(connection.near, 5));
    co_await settle();
    const Result<Chunk> second = co_await connection.near.receive();
    EXPECT_EQ(second.error(), Errc::read_in_progress);
    EXPECT_THROW((void)connection.near.read({}), UsageError);
    send_now(connection.far, "hello");
    const std::string received = co_await first;
    EXPECT_EQ(received, "hello");

    co_await connection.near.close();
    Stream never_opened;
    for (Stream* stream : {&connection.near, &never_opened}) {
        const Result<Chunk> read = co_await stream->receive();
        const Result<> closed = co_await stream->close();
        EXPECT_EQ(read.error(), std::errc::bad_file_descriptor);
        EXPECT_EQ(closed.error(), std::errc::bad_file_descriptor);
    }
}

TEST_P(Streams, ServeTasksOnOtherWorkers) {
    Connection connection = unix_pair();
    const std::string sent = pattern(1 << 20);
    const std::size_t last = workers() - 1;
    run(runtime().spawn_on(0, connection.near.write_all(""))).value();
    run(runtime().spawn_on(last, connection.far.write_all(""))).value();
    JoinHandle<> writer = runtime().spawn_on(last, send_and_end(connection.near, sent));
    EXPECT_TRUE(run(runtime().spawn_on(0, read_to_end(connection.far))) == sent);
    run(writer);
}

TASK_TEST(Streams, SpreadOverTheWorkers) {
    const auto bind_and_tell = [](Stream& stream) -> Task<std::size_t> {
        co_await stream.write_all("x");
        co_return worker_index();
    };
    std::vector<Connection> connections(8);
    std::multiset<std::size_t> homes;
    for (Connection& connection : connections) {
        connection = unix_pair();
        const std::size_t home = co_await spawn(bind_and_tell(connection.near));
        homes.insert(home);
    }
    EXPECT_EQ(homes.count(0), connections.size() / test.workers());
}

}  // namespace
}  // namespace unpark::testing
