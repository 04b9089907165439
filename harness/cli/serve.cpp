#include <csignal>

#include "harness/cli/command.hpp"
#include "harness/plan/checks.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/units.hpp"
#include "harness/runner/hosted.hpp"
#include "harness/runner/round.hpp"
#include "harness/servers/process.hpp"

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

    const sigset_t signals = block_signals();
    const HostedServer server(job_for(group, one), static_cast<std::uint16_t>(port));
    print(fmt::format("{} on {} is listening at {}\n", group.workload->name, one.backend, server.address()));
    int signal = 0;
    while (::sigwait(&signals, &signal) == 0 && signal == SIGCHLD) server.check_alive();

    end_descendants();
    return exit_status::done;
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
