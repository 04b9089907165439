// Every back end as a server, over real sockets.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/resource.h>

#include <filesystem>
#include <future>
#include <thread>

#include "harness/tests/allocation_count.hpp"
#include "harness/tests/running_server.hpp"
#include "harness/tests/script.hpp"
#include "harness/workloads/session/buffer.hpp"

namespace harness::testing {
namespace {

using namespace std::chrono_literals;

std::ptrdiff_t open_descriptors() {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

struct Setting {
    const Backend* backend;
    std::size_t threads;
};

std::string name_of(const Setting& setting) {
    std::string name = fmt::format("{}_{}", setting.backend->name, setting.threads);
    std::ranges::replace(name, '-', '_');
    return name;
}

void PrintTo(const Setting& setting, std::ostream* out) { *out << name_of(setting); }

std::vector<Setting> every_setting() {
    std::vector<Setting> settings;
    for (const Backend& backend : backends()) settings.insert(settings.end(), {{&backend, 1}, {&backend, 2}});
    return settings;
}

class EveryBackend : public ::testing::TestWithParam<Setting> {
protected:
    void SetUp() override {
        if (const auto reason = backend.unavailable()) GTEST_SKIP() << *reason;
        params.threads = GetParam().threads;
        std::ignore = RunningServer(backend, "echo", params);  // libuv's first loop opens a pipe for good.
        descriptors_at_start = open_descriptors();
    }

    void TearDown() override {
        server.reset();
        EXPECT_EQ(open_descriptors(), descriptors_at_start);
    }

    /// Marks the test skipped, and is false, if the back end has no such server.
    bool start(const std::string& workload, Transport transport = Transport::tcp) {
        params.transport = transport;
        const auto reason = backend.unsupported(*find_workload(workload), params);
        if (reason) {
            [&] { GTEST_SKIP() << *reason; }();
        } else {
            server.emplace(backend, workload, params);
        }
        return !reason;
    }

    /// Sends while it receives, half-closes, and expects the replies and then the end.
    void expect_conversation(const Script& script) {
        const Client client = server->connect();
        auto sending = std::async(std::launch::async, [&] {
            client.send(script.requests);
            ::shutdown(client.get(), SHUT_WR);
        });
        EXPECT_TRUE(client.receive(script.replies.size() + 1) == script.replies);
        sending.get();
    }

    static void expect_echo(const Client& client, std::string_view text = "ping") {
        client.send(text);
        EXPECT_EQ(client.receive(text.size()), text);
    }

    const Backend& backend = *GetParam().backend;
    Params params;
    std::ptrdiff_t descriptors_at_start = open_descriptors();
    std::optional<RunningServer> server;
};

INSTANTIATE_TEST_SUITE_P(Servers, EveryBackend, ::testing::ValuesIn(every_setting()),
                         [](const auto& test) { return name_of(test.param); });

TEST_P(EveryBackend, EchoesEveryByteOverTcpAndUnixSockets) {
    const std::string text = pattern(0, 8 << 20);
    for (const Transport transport : {Transport::tcp, Transport::unix_socket}) {
        if (!start("echo", transport)) return;
        expect_conversation({text, text});
        expect_conversation({text, text});
    }
}

TEST_P(EveryBackend, KeepsManyConnectionsApartAndStopsWithThemOpen) {
    if (!start("echo")) return;
    std::vector<Client> clients;
    while (clients.size() < 300) clients.push_back(server->connect());
    for (std::size_t index = 0; index < clients.size(); ++index) clients[index].send(pattern(index, 100));
    for (std::size_t index = 0; index < clients.size(); ++index) {
        EXPECT_EQ(clients[index].receive(100), pattern(index, 100));
    }
    server.reset();
    for (const Client& client : clients) EXPECT_EQ(client.receive(1), "");
}

TEST_P(EveryBackend, EchoesDatagramsWhole) {
    if (!start("echo", Transport::udp)) return;
    const Client client = server->connect();
    std::string space(buffer_bytes, '\0');
    for (const std::size_t size : {1, 0, 1400, 65'507}) {
        client.send(pattern(size, size));
        EXPECT_TRUE(space.substr(0, client.receive_some(space)) == pattern(size, size)) << size;
    }
}

TEST_P(EveryBackend, AnswersPipelinedRpc) {
    if (start("rpc")) expect_conversation(rpc_script());
}

TEST_P(EveryBackend, AnswersPipelinedHttp) {
    if (start("http")) expect_conversation(http_script());
}

TEST_P(EveryBackend, EndsAnHttpConnectionWithTheRightStatusAndStaysUp) {
    if (!start("http")) return;
    const Client slow = server->connect();
    const Script finally = Script().get(5, 5);
    slow.send(finally.requests.substr(0, 9));

    const std::vector<std::pair<std::string, std::string>> cases{
        {"GET / HTTP/1.0\r\n\r\n", "200"},
        {"GET / HTTP/1.1\r\nConnection: close\r\n\r\n", "200"},
        {"\x01\x02 nonsense\r\n\r\n", "400"},
        {"GET /67108865/0 HTTP/1.1\r\n\r\n", "400"},
        {"GET / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n", "400"},
        {"GET / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", "400"},
        {"POST / HTTP/1.1\r\n\r\n", "405"},
        {"GET /" + std::string(9000, 'x'), "431"}};
    for (const auto& [request, status] : cases) {
        const Client client = server->connect();
        client.send(request);
        EXPECT_EQ(client.receive(1000).substr(0, 12), "HTTP/1.1 " + status) << request.substr(0, 60);
    }
    slow.send(finally.requests.substr(9));
    EXPECT_EQ(slow.receive(finally.replies.size()), finally.replies);
}

TEST_P(EveryBackend, StopsReadingFromAPeerThatNeverReads) {
    constexpr std::size_t more_than_socket_buffers = 128 << 20;
    if (!start("echo")) return;
    const Client deaf = server->connect();
    std::size_t sent = 0;
    for (pollfd writable{deaf.get(), POLLOUT, 0}; ::poll(&writable, 1, 50) != 0;) {
        const auto piece = wire::pattern_piece(sent, buffer_bytes);
        sent += std::max<ssize_t>(0, ::send(deaf.get(), piece.data(), piece.size(), MSG_DONTWAIT));
        ASSERT_LT(sent, more_than_socket_buffers);
    }
    expect_echo(server->connect());
    expect_echo(server->connect());
    EXPECT_TRUE(deaf.receive(sent) == pattern(0, sent));
}

TEST_P(EveryBackend, SurvivesResetsAndStopsWithGigabytesOwed) {
    if (!start("http")) return;
    std::string greedy;
    for (int request = 0; request < 1000; ++request) greedy += "GET /67108864/0 HTTP/1.1\r\n\r\n";
    for (int round = 0; round < 10; ++round) {
        Client client = server->connect();
        client.send(greedy);
        EXPECT_EQ(client.receive(4), "HTTP");
        client.reset();
    }
    const Client stalled = server->connect();
    stalled.send(greedy);
    EXPECT_EQ(stalled.receive(4), "HTTP");
    expect_conversation(Script().get(5, 5));
    server.reset();
}

TEST_P(EveryBackend, ClosesChurnedConnections) {
    if (!start("churn")) return;
    expect_echo(server->connect());
    const auto before = open_descriptors();
    for (int round = 0; round < 200; ++round) {
        Client client = server->connect();
        expect_echo(client);
        client.reset();
    }
    constexpr int opened_on_demand = 4;  // A loop's timer or spare descriptor.
    for (int wait = 0; wait < 2000 && open_descriptors() > before + opened_on_demand; ++wait)
        std::this_thread::sleep_for(5ms);
    EXPECT_LE(open_descriptors(), before + opened_on_demand);
}

TEST_P(EveryBackend, WaitsOutTheDescriptorLimit) {
    if (backend.command) GTEST_SKIP() << "its limit is another process's";
    if (!start("echo")) return;
    const Client served = server->connect();
    expect_echo(served);
    const Client early = server->unconnected();
    rlimit usual{};
    ::getrlimit(RLIMIT_NOFILE, &usual);
    const rlim_t lowest_free = server->unconnected().get();
    const rlimit none{lowest_free, usual.rlim_max};
    const auto turns = [this] { return server->counts().loop_turns.value_or(0); };

    ::setrlimit(RLIMIT_NOFILE, &none);
    const auto start = std::chrono::steady_clock::now();
    const auto before = turns();
    server->connect(early);
    std::this_thread::sleep_for(50ms);
    const auto made = turns() - before;
    const std::uint64_t allowed = 20 + (std::chrono::steady_clock::now() - start) / 20us;
    ::setrlimit(RLIMIT_NOFILE, &usual);

    EXPECT_LT(made, allowed);
    expect_echo(served);
    expect_echo(server->connect());
}

TEST_P(EveryBackend, AllocatesNothingForARequest) {
    if (backend.command || !allocation_count()) GTEST_SKIP() << "its heap cannot be watched";
    ASSERT_GT(*allocation_count(), 0U);
    const std::string ping = "ping";
    for (const auto& [workload, script] : {std::pair{"echo", Script{ping, ping}},
                                           {"rpc", Script().rpc(64, 1, 64)},
                                           {"http", Script().get(64, 1)}}) {
        if (!start(workload)) return;
        const Client client = server->connect();
        std::string space = script.replies;
        const auto allocations_in = [&, &request = script.requests](int requests) {
            const std::uint64_t before = *allocation_count();
            for (int done = 0; done < requests; ++done) {
                client.send(request);
                EXPECT_EQ(client.receive_some(space), space.size());
            }
            return *allocation_count() - before;
        };
        allocations_in(100);
        EXPECT_LT(allocations_in(300), 30U) << workload;  // A second worker may still be warming up.
    }
}

}  // namespace
}  // namespace harness::testing
