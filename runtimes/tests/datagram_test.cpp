// Datagrams over UDP and Unix sockets.

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Datagrams);

Task<> expect_datagrams(UdpSocket receiver, UdpSocket sender) {
    std::string room(100, '\0');
    std::array<std::string, 4> sent{"first", "", pattern(101), "last"};
    co_await timeout(1ms, receiver.receive(bytes_of(room)));
    for (std::string& bytes : sent) {
        const Result<std::size_t> size =
            co_await sender.send_to(bytes_of(bytes), receiver.local_address().value());
        EXPECT_EQ(size.value(), bytes.size());
    }
    for (const std::string& bytes : sent) {
        const Result<Datagram> datagram = co_await receiver.receive(bytes_of(room));
        EXPECT_EQ(room.substr(0, datagram.value().size), bytes.substr(0, room.size()));
        EXPECT_EQ(datagram->truncated, bytes.size() > room.size());
        EXPECT_EQ(datagram->sender, sender.local_address().value());
    }
}

TEST_P(Datagrams, AllArriveThoughOneIsEmptyAndOneTooLong) {
    run(expect_datagrams(UdpSocket::bind("127.0.0.1:0").value(), UdpSocket::bind("127.0.0.1:0").value()));
    run(expect_datagrams(UdpSocket::bind(unix_address()).value(), UdpSocket::bind(unix_address()).value()));
}

TASK_TEST(Datagrams, FromAConnectedSocketMayBeEmptyButNotHuge) {
    UdpSocket receiver = UdpSocket::bind("127.0.0.1:0").value();
    UdpSocket sender = UdpSocket::connect(receiver.local_address().value()).value();
    std::string huge(70'000, 'x');
    const Result<std::size_t> refused = co_await sender.send(bytes_of(huge));
    EXPECT_EQ(refused.error(), std::errc::message_size);
    co_await sender.send({});
    const Result<Datagram> datagram = co_await receiver.receive(bytes_of(huge));
    EXPECT_EQ(datagram.value().size, 0U);
}

TASK_TEST(Datagrams, ToAClosedPortFailOnce) {
    // A port that is ours, but closed to all except one other peer.
    const UdpSocket other = UdpSocket::bind("127.0.0.1:0").value();
    const UdpSocket holder = UdpSocket::connect(other.local_address().value()).value();
    UdpSocket sender = UdpSocket::connect(holder.local_address().value()).value();
    std::string room(8, '\0');
    JoinHandle<Result<Datagram>> reader = spawn_local(sender.receive(bytes_of(room)));
    co_await settle();
    send_now(sender, "anyone?");
    const Result<Datagram> first = co_await reader;
    EXPECT_EQ(first.error(), std::errc::connection_refused);
    const Result<Datagram> second = co_await timeout(1ms, sender.receive(bytes_of(room)));
    EXPECT_EQ(second.error(), std::errc::timed_out);
    co_await expect_no_spin();
}

}  // namespace
}  // namespace unpark::testing
