#include <array>
#include <vector>

#include "harness/workloads/in_process/definition.hpp"
#include "harness/workloads/in_process/hosted.hpp"
#include "unpark/channel.hpp"

namespace harness::on_runtime {
namespace {

using namespace definition;
using unpark::JoinHandle;
using unpark::Task;

struct Spawn {
    static Task<std::uint64_t> give(std::uint64_t number) { co_return number; }

    static Task<std::uint64_t> run(std::uint64_t operations, Histogram& /*latency*/) {
        const std::uint64_t batches = groups(operations, spawn_batch);
        std::vector<JoinHandle<std::uint64_t>> tasks;
        for (std::uint64_t batch = 0; batch < batches; ++batch) {
            for (std::uint64_t number = 0; number < spawn_batch; ++number)
                tasks.push_back(unpark::spawn(give(number)));
            std::uint64_t sum = 0;
            for (auto& task : tasks) {
                const std::uint64_t number = co_await task;
                sum += number;
            }
            check_sum(sum, spawn_batch);
            tasks.clear();
        }
        co_return (batches * spawn_batch);
    }
};

struct Yield {
    static Task<> keep_yielding(YieldTally& tally, std::uint64_t times) {
        tally.enter();
        std::uint64_t yields = 0;
        for (; yields < times; ++yields) co_await unpark::yield();
        tally.leave(yields);
    }

    static Task<std::uint64_t> run(std::uint64_t operations, Histogram& /*latency*/) {
        const std::uint64_t each = groups(operations, yield_tasks);
        YieldTally tally;
        std::array<JoinHandle<>, yield_tasks> tasks;
        for (auto& task : tasks) task = unpark::spawn(keep_yielding(tally, each));
        for (auto& task : tasks) co_await task;
        tally.check(each, unpark::Handle::current().workers());
        co_return (each * yield_tasks);
    }
};

struct Channel {
    using Sender = unpark::Sender<std::uint64_t>;
    using Receiver = unpark::Receiver<std::uint64_t>;

    static Task<> answer(Receiver there, Sender back, std::uint64_t trips) {
        for (std::uint64_t trip = 0; trip < trips; ++trip) {
            const auto number = co_await there.receive();
            const auto sent = co_await back.send(number.value() + 1);
            sent.value();
        }
    }

    static Task<std::uint64_t> run(std::uint64_t operations, Histogram& /*latency*/) {
        const std::uint64_t trips = groups(operations, 1);
        auto there = unpark::channel<std::uint64_t>(channel_capacity);
        auto back = unpark::channel<std::uint64_t>(channel_capacity);
        auto partner = unpark::spawn(answer(std::move(there.second), std::move(back.first), trips));
        std::uint64_t number = 0;
        for (std::uint64_t trip = 0; trip < trips; ++trip) {
            const auto sent = co_await there.first.send(number);
            sent.value();
            const auto next = co_await back.second.receive();
            number = next.value();
        }
        co_await partner;
        check_equal("the last number", number, trips);
        co_return trips;
    }
};

struct ForkJoin {
    static Task<std::uint64_t> add_up(std::uint64_t first, std::uint64_t leaves) {
        if (leaves == 1) co_return first;
        const std::uint64_t each = leaves / tree_width;
        std::array<JoinHandle<std::uint64_t>, tree_width> children;
        for (std::uint64_t child = 0; child < tree_width; ++child) {
            children[child] = unpark::spawn(add_up(first + child * each, each));
        }
        std::uint64_t sum = 0;
        for (auto& child : children) {
            const std::uint64_t part = co_await child;
            sum += part;
        }
        co_return sum;
    }

    static Task<std::uint64_t> run(std::uint64_t operations, Histogram& /*latency*/) {
        const std::uint64_t trees = groups(operations, tree_tasks);
        for (std::uint64_t tree = 0; tree < trees; ++tree) {
            auto root = unpark::spawn(add_up(0, tree_leaves));
            const std::uint64_t sum = co_await root;
            check_sum(sum, tree_leaves);
        }
        co_return (trees * tree_tasks);
    }
};

}  // namespace

std::unique_ptr<InProcess> make_spawn(unpark::Runtime runtime) { return host<Spawn>(std::move(runtime)); }
std::unique_ptr<InProcess> make_yield(unpark::Runtime runtime) { return host<Yield>(std::move(runtime)); }
std::unique_ptr<InProcess> make_channel(unpark::Runtime runtime) { return host<Channel>(std::move(runtime)); }
std::unique_ptr<InProcess> make_fork_join(unpark::Runtime runtime) {
    return host<ForkJoin>(std::move(runtime));
}

}  // namespace harness::on_runtime
