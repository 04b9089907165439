// Accepting connections.

#include <sys/resource.h>
#include <unistd.h>

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Listeners);

/// Allows no new descriptor while it lives.
class NoMoreDescriptors {
public:
    NoMoreDescriptors() {
        ::getrlimit(RLIMIT_NOFILE, &before_);
        const int lowest_free = ::dup(STDERR_FILENO);
        ::close(lowest_free);
        const rlimit tight{static_cast<rlim_t>(lowest_free), before_.rlim_max};
        ::setrlimit(RLIMIT_NOFILE, &tight);
    }
    ~NoMoreDescriptors() { ::setrlimit(RLIMIT_NOFILE, &before_); }

private:
    rlimit before_{};
};

TASK_TEST(Listeners, AtTheDescriptorLimitWaitWithoutSpinning) {
    Listener listener = Listener::bind("127.0.0.1:0").value();
    std::vector<Result<Stream>> clients(3);
    for (Result<Stream>& client : clients)
        client = co_await Stream::connect(listener.local_address().value());
    JoinHandle<Result<Stream>> acceptor;
    {
        const NoMoreDescriptors limit;
        acceptor = spawn_local(listener.accept());
        co_await sleep(15ms);
        co_await expect_no_spin();
        EXPECT_FALSE(acceptor.is_finished());
    }
    for (const Result<Stream>& client : clients) {
        const Result<Stream> accepted = co_await acceptor;
        EXPECT_EQ(accepted.value().peer_address().value(), client.value().local_address().value());
        acceptor = spawn_local(listener.accept());
    }
    acceptor.cancel();
}

TASK_TEST(Listeners, KeepABurstOfConnectionsInOrder) {
    Listener listener = Listener::bind("127.0.0.1:0").value();
    co_await timeout(1ms, listener.accept());
    std::vector<Result<Stream>> clients(100);
    for (Result<Stream>& client : clients)
        client = co_await Stream::connect(listener.local_address().value());
    for (const Result<Stream>& client : clients) {
        const Result<Stream> accepted = co_await listener.accept();
        EXPECT_EQ(accepted.value().peer_address().value(), client.value().local_address().value());
    }
}

}  // namespace
}  // namespace unpark::testing
