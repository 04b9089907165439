// `trace`: one case, with the runtime's recorder on. The generator is a thread of this process, and nothing
// is pinned.

#include "unpark/trace.hpp"

#include <sstream>

#include "harness/cli/command.hpp"
#include "harness/load/generator.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/plan.hpp"
#include "harness/plan/units.hpp"
#include "harness/report/output_file.hpp"
#include "harness/report/table.hpp"
#include "harness/runner/hosted.hpp"

namespace harness::cli {
namespace {

using std::chrono::nanoseconds;

constexpr nanoseconds default_window = std::chrono::milliseconds(50);
constexpr std::size_t expected_file_bytes = std::size_t{40} << 20U;
constexpr std::size_t sites_shown = 5;

void record_network(const Group& group, const Params& params, nanoseconds window) {
    Job job;
    job.workload = group.workload->name;
    job.backend = group.cases.front().backend;
    job.params = params;
    job.address = params.transport == Transport::unix_socket ? "" : "127.0.0.1";
    const HostedServer server(job, 0);

    LoadConfig load;
    load.workload = job.workload;
    load.params = group.cases.front().params;
    load.target = server.address();
    load.warm_up = Method::warm_up;
    load.window = window;
    load.timeout = group.method.timeout;
    // The recording starts before the connections do, so that it shows them being registered.
    generate_load(load, {[] {}, [] {}, [&] { params.recorder->stop(); }});
}

void record_in_process(const Group& group, const Params& params, nanoseconds window) {
    const auto work = usable_backend(group.cases.front().backend).in_process(*group.workload, params);
    Histogram latency;
    params.recorder->restart();
    const auto end = unpark::Clock::now() + window;
    for (std::uint64_t operations = 1; unpark::Clock::now() < end; operations += operations / 4 + 1) {
        work->run(operations, latency);
    }
    params.recorder->stop();
}

std::string describe(const unpark::Recorder::Summary& summary) {
    const auto roughly = [](nanoseconds time) { return rounded_duration(static_cast<double>(time.count())); };
    std::string text = "Wakeups by cause\n";
    for (const auto& [cause, count] : summary.wakes) text += fmt::format("  {:16}{:>10}\n", cause, count);
    text += fmt::format("\n{:46}{:>10}{:>10}{:>10}\n", "Tasks that blocked the loop longest", "longest",
                        "total", "runs");
    for (const auto& site : std::span(summary.sites).first(std::min(summary.sites.size(), sites_shown))) {
        text += fmt::format("  {:44}{:>10}{:>10}{:>10}\n", site.place, roughly(site.longest),
                            roughly(site.total), site.runs);
    }
    if (summary.dropped_events != 0) {
        text += fmt::format("\nThe timeline leaves out the first {} events; the figures above count them.\n",
                            summary.dropped_events);
    }
    return text;
}

int trace(const Arguments& arguments) {
    const Group group = single_case(arguments.settings());
    const Case& one = group.cases.front();
    const auto path = arguments.value("out");
    if (!path) throw InputError("trace needs --out FILE");
    if (const Backend* backend = find_backend(one.backend); backend->kind != Backend::Kind::driver) {
        std::vector<std::string> drivers;
        for (const Backend& other : backends()) {
            if (other.kind == Backend::Kind::driver) drivers.push_back(other.name);
        }
        throw InputError("'{}' cannot be traced; choose from {}", one.backend, join(drivers));
    }
    if (one.skip) throw std::runtime_error(fmt::format("{} cannot run this: {}", one.backend, *one.skip));
    const OutputFile output(*path, arguments.has("force"), expected_file_bytes);

    Params params = one.params;
    params.recorder = std::make_shared<unpark::Recorder>();
    const auto record = group.workload->kind == Workload::Kind::network ? record_network : record_in_process;
    record(group, params, group.method.duration.value_or(default_window));

    std::ostringstream timeline;
    params.recorder->write_json(timeline);
    output.write(timeline.view());
    const std::string summary = describe(params.recorder->summary());
    if (output.is_standard_output()) {
        std::fputs(summary.c_str(), stderr);
    } else {
        print(summary + fmt::format("\nOpen {} in Perfetto.\n", printable(*path)));
    }
    return 0;
}

}  // namespace

Command trace_command() {
    return {"trace",
            "Record a timeline of the loop's phases, tasks, parks and wakes",
            "WORKLOAD",
            with_case_flags(
                {"connections", "idle", "size", "reply-size", "service-time", "pipeline", "rate", "arrival",
                 "transport", "threads", "policy", "latency-budget", "duration", "timeout"},
                {{"backend", "NAME", "A back end of our runtime (epoll)"},
                 {"out", "FILE", "Write the timeline here, as Chrome trace JSON; - is standard output"},
                 {"force", "", "Replace the file if it exists"}}),
            {"unpark trace echo --backend epoll --connections 1 --rate 1k --out echo.json",
             "unpark trace pool --backend uring --out pool.json"},
            trace};
}

}  // namespace harness::cli
