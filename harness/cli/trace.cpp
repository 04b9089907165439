// `trace`: one case, with the runtime's recorder on. The generator shares this process; nothing is pinned.

#include "unpark/trace.hpp"

#include <algorithm>
#include <sstream>

#include "harness/cli/command.hpp"
#include "harness/load/generator.hpp"
#include "harness/plan/checks.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/plan.hpp"
#include "harness/plan/text.hpp"
#include "harness/plan/units.hpp"
#include "harness/report/output_file.hpp"
#include "harness/runner/hosted.hpp"
#include "harness/runner/round.hpp"

namespace harness::cli {
namespace {

constexpr std::chrono::milliseconds default_window{50};
constexpr std::size_t expected_file_bytes = std::size_t{40} << 20U;
constexpr std::size_t sites_shown = 5;

void record_network(const Job& job) {
    const HostedServer server(job, 0);
    LoadConfig load = load_of(job);
    load.target = server.address();
    // The recording starts before the connections do, so that it shows them being registered.
    LoadEvents events;
    events.window_closed = [&] { job.params.recorder->stop(); };
    generate_load(load, events);
}

void record_in_process(const Job& job) {
    const auto work = usable_backend(job.backend).in_process(*find_workload(job.workload), job.params);
    Histogram latency;
    job.params.recorder->restart();
    const auto end = unpark::Clock::now() + job.window;
    // Batches grow by a quarter, so that the last one ends near the window's end.
    for (std::uint64_t operations = 1; unpark::Clock::now() < end; operations += operations / 4 + 1) {
        work->run(operations, latency);
    }
    job.params.recorder->stop();
}

std::string describe(const unpark::Recorder::Summary& summary) {
    std::string text = "Wakeups by cause\n";
    for (const auto& [cause, count] : summary.wakes) text += fmt::format("  {:16}{:>10}\n", cause, count);
    text += fmt::format("\n{:46}{:>10}{:>10}{:>10}\n", "Tasks that blocked the loop longest", "longest",
                        "total", "runs");
    for (const auto& site : std::span(summary.sites).first(std::min(summary.sites.size(), sites_shown))) {
        text += fmt::format("  {:44}{:>10}{:>10}{:>10}\n", site.place, rounded_duration(site.longest),
                            rounded_duration(site.total), site.runs);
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
    require_traceable(one.backend);
    if (one.skip) throw std::runtime_error(fmt::format("{} cannot run this: {}", one.backend, *one.skip));
    const OutputFile output(*path, arguments.has("force"), expected_file_bytes);

    Job job = job_for(group, one);
    job.window = group.method.duration.value_or(default_window);
    const auto recorder = job.params.recorder = std::make_shared<unpark::Recorder>();
    (group.is_network() ? record_network : record_in_process)(job);

    std::ostringstream timeline;
    recorder->write_json(timeline);
    output.write(timeline.view());
    const std::string summary = describe(recorder->summary());
    if (output.is_standard_output()) {
        std::fputs(summary.c_str(), stderr);
    } else {
        print(summary + fmt::format("\nOpen {} in Perfetto.\n", printable(*path)));
    }
    return exit_status::done;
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
