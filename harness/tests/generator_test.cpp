// The load generator over real sockets. Each window is held open by events and not by its length, where a
// test needs something to happen in it, so a busy machine only makes a test slower.

#include "harness/load/generator.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <atomic>
#include <future>
#include <set>
#include <thread>

#include "harness/servers/backend.hpp"
#include "harness/tests/faulty_server.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

LoadConfig config_for(const std::string& workload, const std::string& target, std::size_t connections = 4) {
    LoadConfig config;
    config.workload = workload;
    config.params = find_workload(workload)->defaults;
    config.params.connections = connections;
    config.target = target;
    config.warm_up = 1ms;
    config.window = 100ms;
    config.timeout = 20s;
    return config;
}

std::string failure_of(const LoadConfig& config, const LoadEvents& events = {}) {
    try {
        generate_load(config, events);
    } catch (const std::exception& error) {
        return error.what();
    }
    return "no failure";
}

void wait_until(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + 20s;
    while (!condition() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(1ms);
}

void await_requests(const FaultyServer& server, std::size_t more) {
    wait_until([&server, goal = server.requests() + more] { return server.requests() >= goal; });
}

LoadEvents open_for_requests(const FaultyServer& server) {
    LoadEvents events;
    events.window_opened = [&server] { await_requests(server, 20); };
    return events;
}

struct Shape {
    std::string name;
    std::string workload;
    std::function<void(LoadConfig&)> adjust;
};

void PrintTo(const Shape& shape, std::ostream* out) { *out << shape.name; }

class GeneratorShapes : public testing::TestWithParam<Shape> {};

TEST_P(GeneratorShapes, GetsEveryReply) {
    LoadConfig config = config_for(GetParam().workload, "");
    GetParam().adjust(config);
    Listener listener = listen_on(config.params.transport, "", 0);
    config.target = listener.address;
    const auto server =
        find_backend("bare-epoll")->serve({config.workload, config.params, listener.socket.release()});

    LoadResult result = generate_load(config, {});
    for (; result.completed < 3 && config.window < 5s; config.window *= 2) result = generate_load(config, {});
    EXPECT_GE(result.completed, 3);
    EXPECT_GE(result.bytes, result.completed);
    EXPECT_FALSE(result.latency.empty());
    EXPECT_EQ(result.offered.has_value(), config.params.rate.has_value());
    EXPECT_GE(result.window, 100ms);
    EXPECT_EQ(result.lost, 0);
    EXPECT_GT(result.useful_share.value(), 0);

    Histogram all_sizes;
    for (const Histogram& one_size : result.latency_by_size) all_sizes.merge(one_size);
    const bool mixed = config.params.size.size() > 1 || config.params.reply_size.size() > 1;
    EXPECT_EQ(all_sizes, mixed ? result.latency : Histogram());
}

/// More than the socket buffers of both ends hold, so the echo blocks unless it is read during the write.
constexpr std::size_t huge = 24 << 20;

INSTANTIATE_TEST_SUITE_P(
    , GeneratorShapes,
    testing::Values(
        Shape{"echo", "echo", [](LoadConfig&) {}},
        Shape{"unix", "echo", [](LoadConfig& load) { load.params.transport = Transport::unix_socket; }},
        Shape{"pipelined", "echo", [](LoadConfig& load) { load.params.pipeline = 256; }},
        Shape{"mix", "echo", [](LoadConfig& load) { load.params.size = {{1, 9}, {100 << 10, 1}}; }},
        Shape{"huge", "echo", [](LoadConfig& load) { load.params.size = {{huge, 1}}; }},
        Shape{"more_threads_than_connections", "echo", [](LoadConfig& load) { load.threads = 5; }},
        Shape{"open_loop", "echo", [](LoadConfig& load) { load.params.rate = 1000; }},
        Shape{"rpc", "rpc", [](LoadConfig& load) { load.params.reply_size = {{0, 1}, {70'000, 1}}; }},
        Shape{"http", "http", [](LoadConfig& load) { load.params.pipeline = 4; }},
        Shape{"foreign_http", "http", [](LoadConfig& load) { load.foreign = true; }},
        Shape{"stream", "stream", [](LoadConfig&) {}}, Shape{"churn", "churn", [](LoadConfig&) {}},
        Shape{"churn_unix", "churn",
              [](LoadConfig& load) { load.params.transport = Transport::unix_socket; }},
        Shape{"churn_open_loop", "churn", [](LoadConfig& load) { load.params.rate = 1000; }}),
    testing::PrintToStringParamName());

TEST(Generator, HoldsIdleConnectionsOpenAndSilent) {
    std::set<int> speakers;
    std::atomic<std::size_t> speaking = 0;
    FaultyServer server([&](int socket, const std::string& bytes) {
        speakers.insert(socket);
        speaking = speakers.size();
        return FaultyServer::send(socket, bytes);
    });
    LoadConfig config = config_for("echo", server.address(), 3);
    config.params.idle = 51;
    config.threads = 2;
    LoadEvents events;
    events.warm = [&] { EXPECT_EQ(server.accepted(), 54); };
    generate_load(config, events);
    EXPECT_EQ(speaking, 3);
}

TEST(Generator, KeepsExactlyThePipelineInFlight) {
    for (const std::optional<double> rate : {std::optional<double>(), std::optional(1e6)}) {
        std::atomic<std::size_t> most_bytes = 0;
        FaultyServer server([&](int socket, const std::string& bytes) {
            most_bytes = std::max(most_bytes.load(), bytes.size());
            return FaultyServer::send(socket, bytes);
        });
        LoadConfig config = config_for("echo", server.address(), 1);
        config.params.pipeline = 5;
        config.params.rate = rate;
        LoadEvents events;
        events.warm = [&] { wait_until([&] { return most_bytes >= 5 * 64; }); };
        generate_load(config, events);
        EXPECT_EQ(most_bytes, 5 * 64);
    }
}

TEST(Generator, FailsOnACorruptByte) {
    std::atomic<int> replies = 0;
    FaultyServer server([&](int socket, std::string bytes) {
        if (++replies == 20) bytes[17] ^= 1;
        return FaultyServer::send(socket, bytes);
    });
    LoadEvents events;
    events.warm = [&] { wait_until([&] { return replies >= 20; }); };
    EXPECT_THAT(failure_of(config_for("echo", server.address()), events),
                HasSubstr("wrong reply: byte 17 of 64"));
}

TEST(Generator, FailsWhenTwoConnectionsGetEachOthersReplies) {
    std::optional<std::pair<int, std::string>> first;
    FaultyServer server([&](int socket, const std::string& bytes) {
        if (!first) {
            first = {socket, bytes};
            return true;
        }
        return FaultyServer::send(socket, first->second) && FaultyServer::send(first->first, bytes);
    });
    EXPECT_THAT(failure_of(config_for("echo", server.address(), 2)), HasSubstr("wrong reply"));
}

TEST(Generator, FailsWhenAReplyComesTwice) {
    FaultyServer server(
        [](int socket, const std::string& bytes) { return FaultyServer::send(socket, bytes + bytes); });
    EXPECT_THAT(failure_of(config_for("echo", server.address())), HasSubstr("wrong reply"));
}

TEST(Generator, FailsInTimeWhenTheServerNeverAnswers) {
    FaultyServer server([](int, const std::string&) { return true; });
    LoadConfig config = config_for("echo", server.address());
    config.timeout = 300ms;
    EXPECT_THAT(failure_of(config), HasSubstr("--timeout"));
}

/// Echoes until the window opens, and from then on does `fault` instead.
std::string failure_in_window(std::chrono::nanoseconds timeout, bool keep_connection) {
    std::atomic<bool> opened = false;
    std::atomic<int> faults = 0;
    FaultyServer server([&](int socket, const std::string& bytes) {
        if (!opened) return FaultyServer::send(socket, bytes);
        ++faults;
        return keep_connection;
    });
    LoadConfig config = config_for("echo", server.address());
    config.timeout = timeout;
    LoadEvents events;
    events.window_opened = [&] {
        opened = true;
        wait_until([&] { return faults > 0; });
    };
    return failure_of(config, events);
}

TEST(Generator, FailsWhenTheServerStopsAnswering) {
    EXPECT_THAT(failure_in_window(1s, true), HasSubstr("no reply"));
}

TEST(Generator, FailsWhenTheServerDies) { EXPECT_THAT(failure_in_window(20s, false), HasSubstr("closed")); }

TEST(Generator, NamesTheAddressThatRefuses) {
    const Listener listener = listen_on(Transport::tcp, "127.0.0.1", 0);
    ::shutdown(listener.socket.get(), SHUT_RDWR);
    EXPECT_THAT(failure_of(config_for("echo", listener.address)),
                testing::AllOf(HasSubstr(listener.address), HasSubstr("refused")));
}

/// As a container does, for the calling thread and those that it starts.
void deny_io_uring() {
    std::array<sock_filter, 4> rules{{
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    }};
    const sock_fprog program{rules.size(), rules.data()};
    checked(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
    checked(::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "prctl");
}

TEST(Generator, RunsOnEpollWhereTheRingIsDeniedAndSaysSo) {
    for (const std::string workload : {"echo", "churn"}) {
        FaultyServer server;
        const LoadResult result =
            std::async(std::launch::async, [&] {
                deny_io_uring();
                return generate_load(config_for(workload, server.address()), open_for_requests(server));
            }).get();
        EXPECT_EQ(result.driver, "epoll");
        EXPECT_GT(result.completed, 0);
    }
}

TEST(Generator, KeepsLoadingUntilTheLastEventReturns) {
    FaultyServer server;
    LoadEvents events;
    std::size_t at_close = 0;
    events.window_closed = [&] {
        at_close = server.requests();
        await_requests(server, 20);
    };
    const LoadResult result = generate_load(config_for("echo", server.address()), events);
    EXPECT_GE(server.requests(), at_close + 20);
    EXPECT_LE(result.completed, at_close);
}

TEST(Generator, StopsWhenAnEventThrows) {
    FaultyServer server;
    LoadEvents events;
    events.warm = [] { throw std::runtime_error("the runner is gone"); };
    EXPECT_EQ(failure_of(config_for("echo", server.address()), events), "the runner is gone");
}

TEST(Generator, AStallShowsInTheTailOfAnOpenLoopAndIsNotItsOwnLag) {
    std::atomic<bool> stall = false;
    std::atomic<int> stalls = 0;
    FaultyServer server([&](int socket, const std::string& bytes) {
        if (stall.exchange(false)) {
            std::this_thread::sleep_for(200ms);
            ++stalls;
        }
        return FaultyServer::send(socket, bytes);
    });
    LoadConfig config = config_for("echo", server.address());
    config.params.rate = 500;
    config.window = 500ms;
    LoadEvents events;
    events.window_opened = [&] {
        stall = true;
        wait_until([&] { return stalls > 0; });
    };
    const LoadResult result = generate_load(config, events);

    // 50 requests are planned in the stall's first half. A generator that waited for replies would see 4.
    const auto over_100ms = [](const Histogram& histogram) {
        std::uint64_t count = 0;
        for (const auto& bin : histogram.bins()) count += bin.lowest_ns >= 100'000'000 ? bin.count : 0;
        return count;
    };
    EXPECT_GE(over_100ms(result.latency), 45);
    EXPECT_LT(over_100ms(result.send_lag), 45);
}

std::int64_t peak_memory_kib() {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

TEST(Generator, AnUnreachableRateIsCountedAndTakesNoMemory) {
    for (const Arrival arrival : {Arrival::even, Arrival::poisson}) {
        FaultyServer server;
        LoadConfig config = config_for("echo", server.address());
        config.params.rate = 1e9;
        config.params.arrival = arrival;
        config.threads = 2;
        const std::int64_t before_kib = peak_memory_kib();
        const LoadResult result = generate_load(config, open_for_requests(server));

        const auto planned = static_cast<double>(result.window.count());
        EXPECT_NEAR(static_cast<double>(result.offered.value()), planned, planned / 100);
        EXPECT_GT(result.completed, 0);
        EXPECT_GT(result.unanswered, *result.offered / 2);
        // Eight bytes for each planned request would be 800 MB.
        EXPECT_LT(peak_memory_kib() - before_kib, 400'000);
    }
}

TEST(Generator, ChurnConnectsForEveryRequest) {
    FaultyServer server;
    generate_load(config_for("churn", server.address()), open_for_requests(server));
    EXPECT_EQ(server.accepted(), server.requests());
}

TEST(Generator, ReconnectsWhenAForeignHttpServerSaysThatItCloses) {
    for (const std::string head :
         {"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2", "HTTP/1.0 200 OK"}) {
        FaultyServer server([&](int socket, const std::string&) {
            FaultyServer::send(socket, head + "\r\n\r\nhi");
            return false;
        });
        LoadConfig config = config_for("http", server.address());
        config.foreign = true;
        const LoadResult result = generate_load(config, open_for_requests(server));
        EXPECT_GT(result.completed, 0);
        EXPECT_EQ(result.bytes, 2 * result.completed);
    }
}

TEST(Generator, CountsLostDatagramsAndGoesOn) {
    std::atomic<int> seen = 0;
    std::atomic<int> first_dropped = -100;
    LossyServer server([&] {
        const int number = ++seen;
        return number == 1 || (number >= first_dropped && number < first_dropped + 3);
    });
    LoadConfig config = config_for("echo", server.address(), 1);
    config.params.transport = Transport::udp;
    LoadEvents events;
    events.window_opened = [&] {
        first_dropped = seen + 100;
        wait_until([&] { return seen > first_dropped + 10; });
    };
    const LoadResult result = generate_load(config, events);
    // On a busy machine, the window's last reply can be late enough to count too.
    EXPECT_THAT(result.lost, testing::AnyOf(3, 4));
    EXPECT_EQ(result.unanswered, result.lost);
    EXPECT_GT(result.completed, 100);
}

}  // namespace
}  // namespace harness
