#include "harness/workloads/workload.hpp"

#include <utility>

#include "harness/plan/names.hpp"

namespace harness {
namespace {

using Flags = std::vector<std::string>;

Workload network(std::string name, std::string summary, Flags flags, Params defaults = {}) {
    flags.insert(flags.begin(), "connections");
    flags.insert(flags.end(),
                 {"idle", "rate", "arrival", "transport", "threads", "policy", "latency-budget"});
    return {std::move(name),    Workload::Kind::network, std::move(summary), std::move(flags), true,
            std::move(defaults)};
}

Workload on_scheduler(std::string name, std::string summary) {
    return {std::move(name), Workload::Kind::in_process, std::move(summary), {"threads"}, false, {}};
}

Workload on_driver(std::string name, std::string summary) {
    Flags flags{"threads", "policy", "latency-budget"};
    return {std::move(name), Workload::Kind::in_process, std::move(summary), std::move(flags), true, {}};
}

/// Enough in flight that one connection never runs dry.
Params bulk_transfer() {
    Params params;
    params.connections = 1;
    params.size = {{std::size_t{256} << 10U, 1}};
    params.pipeline = 4;
    return params;
}

}  // namespace

std::span<const Workload> workloads() {
    static const std::vector<Workload> all{
        network("echo", "every byte is sent back", {"size", "pipeline"}),
        network("rpc", "framed requests, each with a reply size and CPU time to burn",
                {"size", "reply-size", "service-time", "pipeline"}),
        network("http", "HTTP/1.1 GET with keep-alive and pipelining", {"reply-size", "pipeline"}),
        network("stream", "bulk bytes to the server, acknowledged block by block", {"size", "pipeline"},
                bulk_transfer()),
        network("churn", "connect, ask once, close", {"size"}),
        on_scheduler("spawn", "a task, spawned in batches of 1,000 and then joined"),
        on_scheduler("yield", "a yield, among 200 tasks"),
        on_scheduler("channel", "a round trip over two thread-safe channels of capacity 1"),
        on_scheduler("fork-join", "a task in a 10-way tree of 1M leaves"),
        on_driver("wake", "a wake from another thread"),
        on_scheduler("timer-reset", "one of 100,000 armed timers moved 10 to 60 s ahead"),
        on_driver("sleep", "a 250 us sleep, with its lateness as the latency"),
        on_driver("pool", "an empty job on the blocking pool"),
        on_driver("file", "a random 4 KiB read of a cached 64 MiB file, 32 in flight"),
        on_driver("idle", "a runtime with nothing to do"),
    };
    return all;
}

const Workload* find_workload(std::string_view name) { return find_named(workloads(), name); }

}  // namespace harness
