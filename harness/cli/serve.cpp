#include <csignal>
#include <filesystem>

#include "harness/cli/command.hpp"
#include "harness/plan/checks.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/units.hpp"
#include "harness/runner/hosted.hpp"
#include "harness/runner/process.hpp"

namespace harness::cli {
namespace {

/// Blocked before any thread starts, so that only sigwait() gets them.
sigset_t block_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) sigaddset(&signals, signal);
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return signals;
}

int serve(const Arguments& arguments) {
    const Group group = single_case(arguments.settings());
    require_network(group.workload->name);
    const Case& one = group.cases.front();
    const std::uint64_t port =
        within("--port", [&] { return parse_count(arguments.value("port").value_or("0"), 0, UINT16_MAX); });
    if (one.skip) throw std::runtime_error(fmt::format("{} cannot serve this: {}", one.backend, *one.skip));
    if (arguments.has("policy") && !one.values.contains("policy"))
        throw InputError("{} has no wait policies", one.backend);

    const bool is_unix = one.params.transport == Transport::unix_socket;
    Job job;
    job.workload = group.workload->name;
    job.backend = one.backend;
    job.params = one.params;
    job.address = group.method.bind.value_or(is_unix ? "" : "127.0.0.1");

    const sigset_t signals = block_signals();
    const HostedServer server(job, static_cast<std::uint16_t>(port));
    print(fmt::format("{} on {} is listening at {}\n", job.workload, job.backend, server.address()));
    int signal = 0;
    while (::sigwait(&signals, &signal) == 0 && signal == SIGCHLD) server.check_alive();

    end_descendants();
    if (is_unix && !server.address().starts_with('@')) std::filesystem::remove(server.address());
    return 0;
}

}  // namespace

Command serve_command() {
    return {"serve",
            "Run one server until Ctrl-C, for any client",
            "WORKLOAD",
            with_case_flags(
                {"reply-size", "transport", "threads", "policy", "latency-budget"},
                {{"backend", "NAME", "The back end (epoll)"},
                 {"port", "N", "The port (any free one)"},
                 {"bind", "ADDRESS", "The address (127.0.0.1), or a socket's path with --transport unix"}}),
            {"unpark serve echo --backend uring --port 7000",
             "unpark serve http --port 8080 --reply-size 1KiB --threads 2"},
            serve};
}

}  // namespace harness::cli
