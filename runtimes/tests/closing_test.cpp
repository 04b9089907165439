// Closing a socket that is in use.

#include <fcntl.h>
#include <unistd.h>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Closing);

/// Waits for a byte, then closes the rival, whose event is in the same batch, and reuses its number.
Task<Error> replace_rival(Stream& own, Stream& rival, Connection& fresh) {
    co_await own.receive();
    const int number = rival.native_handle();
    const Connection spare = unix_pair();
    co_await rival.close();
    fresh.near = Stream::adopt(::fcntl(spare.near.native_handle(), F_DUPFD, number)).value();
    fresh.far = Stream::adopt(::dup(spare.far.native_handle())).value();
    EXPECT_EQ(fresh.near.native_handle(), number);
    const Result<Chunk> stale = co_await timeout(2ms, fresh.near.receive());
    co_return stale.error();
}

TASK_TEST(Closing, AndReusingANumberWithinOneBatchMixesNothingUp) {
    Connection one = unix_pair();
    Connection two = unix_pair();
    Connection fresh;
    co_await warm_up(one);
    co_await warm_up(two);
    JoinHandle<Error> first = spawn_local(replace_rival(one.near, two.near, fresh));
    JoinHandle<Result<Chunk>> second = spawn_local(two.near.receive());
    co_await settle();
    send_now(one.far, "1");
    send_now(two.far, "2");
    const Error on_new_socket = co_await first;
    EXPECT_EQ(on_new_socket, std::errc::timed_out);
    const Result<Chunk> old = co_await second;
    EXPECT_TRUE(old ? old->text() == "2" : old.error() == std::errc::operation_canceled);
}

TASK_TEST(Closing, ASocketThatHasADuplicateLeavesNoEvents) {
    Connection connection = unix_pair();
    Stream duplicate = Stream::adopt(::dup(connection.near.native_handle())).value();
    co_await timeout(1ms, connection.near.receive());
    co_await connection.near.close();
    send_now(connection.far, "hello");
    co_await expect_no_spin();
    const std::string received = co_await read_exactly(duplicate, 5);
    EXPECT_EQ(received, "hello");
}

TASK_TEST(Closing, EndsTheWaitersAndThePeerSeesIt) {
    Connection connection = unix_pair();
    co_await warm_up(connection);
    const std::string too_much(1 << 20, 'x');
    JoinHandle<Result<Chunk>> reader = spawn_local(connection.near.receive());
    JoinHandle<Transfer> writer = spawn_local(connection.near.write_all(too_much));
    JoinHandle<Transfer> queued = spawn_local(connection.near.write_all(too_much));
    co_await settle();
    const Result<> closed = co_await connection.near.close();
    EXPECT_TRUE(closed);
    const auto ends = co_await when_all(reader, writer, queued, read_to_end(connection.far));
    EXPECT_EQ(std::get<0>(ends).error(), std::errc::operation_canceled);
    EXPECT_EQ(std::get<1>(ends).error, std::errc::operation_canceled);
    EXPECT_EQ(std::get<2>(ends).error, std::errc::operation_canceled);
    EXPECT_EQ(std::get<3>(ends).size(), std::get<1>(ends).bytes);
}

TASK_TEST(Closing, AListenerFreesItsAddressAtOnce) {
    Listener listener = Listener::bind("127.0.0.1:0").value();
    const Address address = listener.local_address().value();
    for (int round = 0; round < 20; ++round) {
        JoinHandle<Result<Stream>> acceptor = spawn_local(listener.accept());
        co_await settle();
        co_await listener.close();
        listener = Listener::bind(address).value();
        const Result<Stream> accepted = co_await acceptor;
        EXPECT_EQ(accepted.error(), std::errc::operation_canceled);
    }
}

TEST_P(Closing, FromAnotherThreadEndsAParkedRead) {
    Connection connection = unix_pair();
    run(runtime().spawn_on(0, warm_up(connection)));
    JoinHandle<Result<Chunk>> reader = runtime().spawn_on(0, connection.near.receive());
    run(runtime().spawn_on(0, settle()));
    connection.near = {};
    EXPECT_EQ(run(reader).error(), std::errc::operation_canceled);
    EXPECT_EQ(run(read_to_end(connection.far)), "");
}

}  // namespace
}  // namespace unpark::testing
