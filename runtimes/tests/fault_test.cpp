// System calls and ring entries that fail on purpose.

#include <mutex>
#include <random>

#include "runtimes/core/system_call.hpp"
#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

class Injector final : public detail::sys::Faults {
public:
    struct Rule {
        std::string_view call;
        int error = 0;
        int times = 1;   ///< Or `often`.
        int spared = 0;  ///< Calls that succeed first.
    };
    /// One call in three, at random, without end.
    static constexpr int often = -1;

    Injector() {
        rules_.reserve(64);  // Before the heap's blocks are counted.
        detail::sys::faults = this;
    }
    Injector(const Injector&) = delete;
    ~Injector() { detail::sys::faults = nullptr; }

    void add(Rule rule) {
        const std::lock_guard lock(mutex_);
        rules_.push_back(rule);
    }

    int error(std::string_view call) override {
        const std::lock_guard lock(mutex_);
        for (Rule& rule : rules_) {
            if (rule.call != call || rule.times == 0 || rule.spared-- > 0) continue;
            if (rule.times == often && random_() % 3 != 0) continue;
            if (rule.times != often) --rule.times;
            ++injected;
            return rule.error;
        }
        return 0;
    }

    std::size_t transfer_limit() override {
        const std::lock_guard lock(mutex_);
        return longest_transfer - random_() % (longest_transfer / 2);
    }

    std::atomic<int> injected = 0;
    std::atomic<std::size_t> longest_transfer = 1 << 30;

private:
    std::mutex mutex_;
    std::vector<Rule> rules_;
    std::minstd_rand random_;
};

/// The Injector outlives the runtime, whose threads call it.
class Faults : public RuntimeTest {
protected:
    Injector faults;
};
INSTANTIATE_TEST_SUITE_P(, Faults, ::testing::ValuesIn(settings()), ::testing::PrintToStringParamName());

Task<> expect_intact(Stream& from, Stream& to) {
    const std::string sent = pattern(40'000);
    const auto copied = co_await when_all(read_exactly(to, sent.size()), from.write_all(sent));
    EXPECT_TRUE(std::get<0>(copied) == sent);
    const auto halves = std::as_bytes(std::span(sent));
    const std::array pieces{halves.first(100), halves.subspan(100)};
    const auto vectored = co_await when_all(read_exactly(to, sent.size()), from.write_vectored(pieces));
    EXPECT_TRUE(std::get<0>(vectored) == sent);
}

Task<> use_every_kind_of_socket() {
    Connection connection = co_await connect_pair();
    spawn(echo(std::move(connection.far)));
    co_await expect_intact(connection.near, connection.near);
    std::pair<Stream, Stream> pipe = Stream::pipe().value();
    co_await expect_intact(pipe.second, pipe.first);

    UdpSocket socket = UdpSocket::bind("127.0.0.1:0").value();
    for (std::string bytes = pattern(1000); bytes.size() > 990; bytes.pop_back()) {
        co_await socket.send_to(bytes_of(bytes), socket.local_address().value());
        const Result<Datagram> datagram = co_await socket.receive(bytes_of(bytes));
        EXPECT_EQ(datagram.value().size, bytes.size());
    }
    const Instant began = Clock::now();
    co_await sleep(1ms);
    EXPECT_GE(Clock::now() - began, 1ms);
}

TEST_P(Faults, ThatPassNeverReachTheCaller) {
    for (const char* call : {"accept", "recv", "send", "recvmsg", "sendmsg", "read", "writev"}) {
        faults.add({call, EINTR, Injector::often});
        faults.add({call, EAGAIN, Injector::often});
    }
    for (const char* call : {"connect", "eventfd_write", "epoll_wait", "poll", "select", "io_uring_enter"}) {
        faults.add({call, EINTR, Injector::often});
    }
    for (const char* call : {"epoll_wait", "poll", "select"}) faults.add({call, ENOMEM, Injector::often});
    for (const int error : {EAGAIN, EBUSY}) faults.add({"io_uring_enter", error, Injector::often});
    faults.longest_transfer = 700;
    run(use_every_kind_of_socket());
    EXPECT_GT(faults.injected, 50);
}

TEST_P(Faults, OfAcceptAreWaitedOut) {
    const std::array errors{EMFILE, ENFILE, ENOMEM, ENOBUFS, ECONNABORTED, EPROTO};
    for (const int error : errors) faults.add({"accept", error});
    const Connection connection = run(connect_pair());
    EXPECT_EQ(connection.far.peer_address().value(), connection.near.local_address().value());
    EXPECT_EQ(faults.injected, std::ssize(errors));
}

TEST_P(Faults, OfATransferAreReportedOnceAndLoseNothing) {
    if (backend() == "asio") GTEST_SKIP() << "Asio makes these calls itself";
    Connection connection = unix_pair();
    run(warm_up(connection));
    std::swap(connection.near, connection.far);
    const std::string sent = pattern(1000);
    faults.longest_transfer = 100;
    faults.add({.call = "send", .error = ENOBUFS, .spared = 3});
    const Transfer partial = run(connection.near.write_all(sent));
    EXPECT_EQ(partial.error, std::errc::no_buffer_space);
    EXPECT_GT(partial.bytes, 0U);
    run(send_and_end(connection.near, std::string_view(sent).substr(partial.bytes)));

    faults.add({"recv", ENOMEM});
    EXPECT_EQ(run(connection.far.receive()).error(), std::errc::not_enough_memory);
    EXPECT_TRUE(run(read_to_end(connection.far)) == sent);
}

TEST_P(Faults, OfAFileGiveTheTrueCountAndTheError) {
    const TemporaryDirectory directory;
    for (const char* call : {"open", "pread", "preadv2", "pwrite", "fsync"}) faults.add({call, EINTR, 2});
    faults.add({.call = "pwrite", .error = ENOSPC, .spared = 3});
    faults.longest_transfer = 100;
    const File file = run(File::open(directory / "a", O_RDWR | O_CREAT)).value();
    std::string bytes = pattern(1000);
    const Transfer partial = run(file.write_all_at(bytes_of(bytes), 0));
    EXPECT_EQ(partial.error, std::errc::no_space_on_device);
    EXPECT_GT(partial.bytes, 100U);
    EXPECT_TRUE(run(file.sync()));
    std::string room(1000, '\0');
    room.resize(run(file.read_at(bytes_of(room), 0)).value());
    EXPECT_TRUE(room == bytes.substr(0, partial.bytes));
}

TEST_P(Faults, OfANewSocketLeaveNothingOpen) {
    const Listener listener = Listener::bind("127.0.0.1:0").value();
    const Address address = listener.local_address().value();
    for (const char* call : {"socket", "setsockopt", "bind", "listen"}) {
        faults.add({call, EMFILE});
        EXPECT_EQ(Listener::bind("127.0.0.1:0").error(), std::errc::too_many_files_open) << call;
    }
    for (const char* call : {"socket", "setsockopt", "connect"}) {
        faults.add({call, ENOBUFS});
        EXPECT_EQ(run(Stream::connect(address)).error(), std::errc::no_buffer_space) << call;
    }
}

class DriverFaults : public LeakCheckedTest {
protected:
    Injector faults;
};

TEST_F(DriverFaults, AFailedRegistrationFailsOnlyItsOperation) {
    Runtime runtime = Builder::current_thread().backend("epoll").build().value();
    Connection connection = unix_pair();
    faults.add({"epoll_ctl", ENOSPC});
    EXPECT_EQ(runtime.block_on(connection.near.receive()).error(), std::errc::no_space_on_device);
    EXPECT_EQ(runtime.block_on(timeout(1ms, connection.near.receive())).error(), std::errc::timed_out);
}

TEST_F(DriverFaults, AFailureInTheSecondWorkerFailsTheBuild) {
    for (const char* call : {"epoll_create", "eventfd", "timerfd_create", "epoll_ctl"}) {
        faults.add({.call = call, .error = EMFILE, .spared = 1});
        const Error error = Builder::multi_thread().workers(2).backend("epoll").build().error();
        EXPECT_EQ(error, std::errc::too_many_files_open) << call;
    }
}

/// EINVAL is how a kernel says that it lacks a setup flag, or provided-buffer rings.
TEST_F(DriverFaults, ARingThatCannotStartIsExplainedAndReplacedOnlyIfNobodyNamedIt) {
    if (const Error error = make_driver("uring").error()) GTEST_SKIP() << error.message();
    ::unsetenv("UNPARK_BACKEND");
    const std::array<std::pair<int, Errc>, 4> causes{{{EPERM, Errc::uring_denied},
                                                      {ENOSYS, Errc::uring_missing},
                                                      {ENOMEM, Errc::uring_out_of_memory},
                                                      {EINVAL, Errc::uring_too_old}}};
    for (const char* call : {"io_uring_setup", "io_uring_register"}) {
        for (const auto& [error, explanation] : causes) {
            faults.add({.call = call, .error = error, .times = 2, .spared = 1});
            Runtime automatic = Builder::multi_thread().workers(2).build().value();
            EXPECT_EQ(automatic.backend(), "epoll");
            EXPECT_EQ(automatic.fallback_reason(), explanation);
            EXPECT_EQ(automatic.block_on(value_after_yield(7)), 7);
            EXPECT_EQ(Builder::current_thread().backend("uring").build().error(), explanation);
        }
    }
}

}  // namespace
}  // namespace unpark::testing
