// soak BACKEND SECONDS CONNECTIONS, for scripts/soak, which checks the numbers.
//
// An echo server and its clients run on the same back end, in a process each, over loopback. Each process
// watches its own memory and descriptors.

#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <random>
#include <span>
#include <vector>

#include "runtimes/core/pools.hpp"
#include "runtimes/tests/heap.hpp"
#include "runtimes/tests/soak/clients.hpp"
#include "unpark/unpark.hpp"

namespace unpark::soak {
namespace {

using namespace std::chrono_literals;

struct Plan {
    std::string backend;
    Duration length;
    unsigned connections;
};

struct Usage {
    static Usage now() {
        const struct mallinfo2 heap = ::mallinfo2();
        return {std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}),
                testing::live_heap_blocks().value_or(0),
                static_cast<std::int64_t>(heap.uordblks + heap.hblkhd) >> 20};
    }

    std::int64_t descriptors;
    std::int64_t heap_blocks;
    std::int64_t heap_mib;
};

/// The caches fill slowly up to their bounds, which would look like a leak.
Task<> empty_caches() {
    detail::close_pools();
    detail::open_pools();
    co_return;
}

std::int64_t median(std::span<Usage> samples, std::int64_t Usage::* count) {
    std::ranges::sort(samples, {}, count);
    return samples[samples.size() / 2].*count;
}

/// Compares the second quarter of the run with the last.
Task<> expect_flat_usage(const char* side, Duration length) {
    constexpr std::size_t quarter = 10;
    const Handle runtime = Handle::current();
    std::vector<Usage> samples;
    for (Interval interval(length / (4 * quarter), MissedTicks::burst); samples.size() < 4 * quarter;) {
        co_await interval.tick();
        for (std::size_t worker = 0; worker < runtime.workers(); ++worker)
            co_await runtime.spawn_on(worker, empty_caches());
        samples.push_back(Usage::now());
    }
    const auto check = [&](const char* what, std::int64_t Usage::* count, std::int64_t slack) {
        const std::int64_t early = median(std::span(samples).subspan(quarter, quarter), count);
        const std::int64_t late = median(std::span(samples).last(quarter), count);
        std::cout << "  " << side << ' ' << what << ": " << early << " early, " << late << " late"
                  << std::endl;
        if (late > early + early / 10 + slack) throw std::runtime_error(std::string(what) + " keep growing");
    };
    check("descriptors", &Usage::descriptors, 20);
    check("heap blocks", &Usage::heap_blocks, 2048);
    check("heap mebibytes", &Usage::heap_mib, 64);  // A ring's buffers grow on demand, up to this.
}

/// Its reads are cancelled too, by an idle timeout that it ignores.
Task<> echo(Stream stream) {
    for (;;) {
        const Result<Chunk> chunk = co_await timeout(700ms, stream.receive());
        if (chunk.error() == std::errc::timed_out) continue;
        if (!chunk || chunk->empty()) co_return;
        const Transfer sent = co_await stream.write_all(*chunk);
        if (!sent) co_return;
    }
}

Task<> accept_all(Listener& listener) {
    for (;;) {
        Result<Stream> stream = co_await listener.accept();
        if (stream.error() == std::errc::operation_canceled) co_return;
        stream.value().set_option(SOL_SOCKET, SO_SNDBUF, 65536).value();
        spawn(echo(std::move(*stream)));
    }
}

/// Until the clients' process closes its end of `lifeline`.
Task<> serve(const Plan& plan, Listener listener, Stream lifeline) {
    co_await race(when_all(accept_all(listener), expect_flat_usage("server", plan.length)),
                  lifeline.receive());
}

Task<> start_clients(TaskGroup& group, const Plan* plan, Address server, Tally* tally) {
    const unsigned seed = std::random_device()() / 2 + 1;
    std::cout << plan->backend << ": " << plan->connections << " connections, seed " << seed << std::endl;
    const Instant end = now() + plan->length + 1s;
    for (unsigned client = 0; client < plan->connections; ++client) {
        group.spawn(run_client(server, seed + client * 7919, end, *tally));
    }
    return expect_flat_usage("client", plan->length);
}

Task<> load(const Plan& plan, Address server) {
    Tally tally;
    co_await with_task_group(start_clients, &plan, server, &tally);
    std::cout << "  " << tally.exchanges << " exchanges, " << (tally.bytes >> 20U) << " MiB checked, "
              << tally.cancelled_reads << " cancelled reads, " << tally.stalls << " stalls, " << tally.resets
              << " resets, " << tally.half_closes << " half-closes" << std::endl;
    if (tally.exchanges == 0) throw std::runtime_error("nothing was exchanged");
}

void run_on(const Plan& plan, Task<> task) {
    Builder::multi_thread().workers(2).backend(plan.backend).build().value().block_on(std::move(task));
}

/// Returns in both processes.
void run_both_sides(const Plan& plan) {
    make_driver(plan.backend).value();
    Listener listener = Listener::bind("127.0.0.1:0").value();
    const Address address = listener.local_address().value();
    auto [to_clients, to_server] = Stream::pair().value();
    const pid_t server = ::fork();
    if (server < 0) throw std::system_error(errno, std::system_category(), "fork");
    if (server == 0) {
        to_server = {};
        return run_on(plan, serve(plan, std::move(listener), std::move(to_clients)));
    }
    listener = {};
    run_on(plan, load(plan, address));
    to_server = {};
    int status = 0;
    if (::waitpid(server, &status, 0) != server || status != 0) throw std::runtime_error("the server failed");
}

}  // namespace
}  // namespace unpark::soak

int main(int count, char** arguments) try {
    using namespace unpark::soak;
    if (count != 4) throw std::invalid_argument("usage: soak BACKEND SECONDS CONNECTIONS");
    const Plan plan{arguments[1], std::chrono::seconds(std::stoi(arguments[2])),
                    static_cast<unsigned>(std::stoi(arguments[3]))};
    const Usage before = Usage::now();
    run_both_sides(plan);
    const Usage after = Usage::now();
    if (after.descriptors != before.descriptors || after.heap_blocks != before.heap_blocks) {
        throw std::runtime_error("descriptors or heap blocks are left after shutdown");
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << "soak: " << error.what() << '\n';
    return 1;
}
