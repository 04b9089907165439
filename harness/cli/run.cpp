// `run` and `load`, which is a run whose server is already there.

#include <algorithm>
#include <cstdio>

#include "harness/cli/command.hpp"
#include "harness/plan/checks.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/text.hpp"
#include "harness/plan/units.hpp"
#include "harness/report/output_file.hpp"
#include "harness/report/render.hpp"
#include "harness/report/report_json.hpp"
#include "harness/runner/interrupt.hpp"
#include "harness/runner/runner.hpp"
#include "harness/suites/suites.hpp"

namespace harness::cli {
namespace {

/// A report may come from anyone, and looks like data.
void refuse_commands(const Suite& suite, const std::string& path) {
    std::vector<std::string> commands;
    for (const UserServer& server : suite.servers) commands.push_back(join(server.command, " "));
    for (const Settings& entry : suite.entries) {
        for (const char* name : {"server-via", "client-via"}) {
            if (entry.contains(name)) commands.push_back(join(entry.at(name), "; "));
        }
        if (entry.contains("bind")) commands.push_back("listen on " + entry.at("bind").front());
    }
    if (commands.empty()) return;
    throw InputError(
        "{}: repeating it would run commands stored in it ({}); if you trust them, add --allow-commands",
        path, join(commands, "; "));
}

Suite choose_suite(const Arguments& arguments) {
    Suite suite;
    suite.entries.emplace_back();
    suite.name = "flags";
    if (arguments.has("suite") || arguments.words.empty()) {
        const std::string name = arguments.value("suite").value_or("quick");
        suite = load_suite(name);
        if (suite.origin == Suite::Origin::report && !arguments.has("allow-commands"))
            refuse_commands(suite, name);
    }
    if (const auto seed = arguments.value("seed")) {
        suite.seed = within("--seed", [&] { return parse_count(*seed, 0, Suite::largest_seed); });
    }
    return suite;
}

std::string describe(const Plan& plan) {
    std::string text;
    for (const Group& group : plan.groups) {
        text += printable(fmt::format("{}: {} rounds, about {}", group.label, group.rounds(),
                                      rounded_duration(estimated_time(group)))) +
                "\n";
        for (const Case& one : group.cases) {
            std::vector<std::string> baselines;
            for (const std::size_t index : one.baselines) baselines.push_back(group.cases[index].label);
            const std::string detail = one.skip            ? ", skipped: " + *one.skip
                                       : baselines.empty() ? ""
                                                           : ", against " + join(baselines);
            text += "  " + printable(one.label + detail) + "\n";
        }
    }
    return text + fmt::format("{} cases, about {}; slow cases take longer.\n", plan.cases(),
                              rounded_duration(estimated_time(plan)));
}

std::optional<OutputFile> open_output(const Arguments& arguments, const Plan& plan) {
    constexpr std::size_t bytes_per_round = 4096;
    const auto path = arguments.value("out");
    if (!path) return std::nullopt;
    // Each case has a counting pass beside its rounds.
    return OutputFile(*path, arguments.has("force"), (plan.rounds() + plan.cases()) * bytes_per_round);
}

/// The report is saved even if the table cannot be printed, and the other way round.
void deliver(const Report& report, const std::optional<OutputFile>& output) {
    const std::string table = render(report, Style::terminal);
    const auto show = [&] {
        if (!output || !output->is_standard_output()) return print(table);
        std::fputs(table.c_str(), stderr);
    };
    try {
        if (output) output->write(report_to_text(report));
    } catch (const std::exception&) {
        show();
        throw;
    }
    show();
}

int carry_out(const Plan& plan, const Arguments& arguments) {
    check_machine(plan);
    const std::optional<Gate> gate = arguments.gate();
    const std::optional<OutputFile> output = open_output(arguments, plan);
    for (const std::string& warning : plan.warnings) complain(warning);
    if (arguments.has("dry-run")) {
        print(describe(plan));
        return exit_status::done;
    }
    catch_interrupts();
    const Report report = run_plan(plan, gate);
    deliver(report, output);

    if (report.partial) return exit_status::interrupted_by(interrupting_signal());
    if (!missing_cases(plan, report).empty()) return exit_status::failed;
    return report.gate ? status_of(*report.gate) : exit_status::done;
}

int run(const Arguments& arguments) {
    const Settings flags = arguments.settings();
    const Suite suite = choose_suite(arguments);
    const auto plan = [&] { return make_plan(suite, flags); };
    return carry_out(arguments.has("suite") ? within(*arguments.value("suite"), plan) : plan(), arguments);
}

void check_target(const std::string& target, const Settings& flags) {
    if (flags.contains("transport") && std::ranges::count(flags.at("transport"), "unix") > 0) return;
    const std::size_t colon = target.rfind(':');
    if (colon == std::string::npos || colon == 0 || target.find('/') != std::string::npos) {
        throw InputError("'{}' is not HOST:PORT; a socket's path needs --transport unix", target);
    }
    parse_count(target.substr(colon + 1), 1, UINT16_MAX);
}

int load(const Arguments& arguments) {
    const Settings flags = arguments.settings();
    const auto target = arguments.value("target");
    if (!target) throw InputError("load needs --target HOST:PORT");
    within("--target", [&] { check_target(*target, flags); });
    for (const std::string& name : flags.at("workload")) require_network(name);

    Plan plan = make_plan(choose_suite(arguments), flags, target);
    // Repeating the report is then refused by name, and never measures some other server in its place.
    for (Settings& entry : plan.suite.entries) entry["backend"] = {*target};
    return carry_out(plan, arguments);
}

std::vector<Flag> output_flags() {
    return {{"seed", "N", "Decides the order of the rounds and every random draw (random)", "Method"},
            {"out", "FILE", "Write the JSON report here; - is standard output"},
            {"force", "", "Replace the file if it exists"},
            {"dry-run", "", "Show the cases and a time estimate, and stop"}};
}

}  // namespace

Command run_command() {
    std::vector<Flag> flags = with_gate_flags(output_flags());
    flags.push_back({"suite", "NAME", "quick, full, a suite file, or a report to repeat", "Cases"});
    flags.push_back({"allow-commands", "", "Let a repeated report run the commands stored in it", "Cases"});
    return {"run",
            "Measure and compare back ends; the quick suite if no workload is named",
            "[WORKLOAD...]",
            with_case_flags({"backend", "baseline", "Load", "Server", "Method"}, flags),
            {"unpark run --out report.json",
             "unpark run echo --backend epoll,uring,asio --connections 1,64   # a list sweeps",
             "unpark run rpc --idle 2000 --reply-size 64@99+100KiB@1 --slo p99=1ms",
             "unpark run echo --rate 20k --backend epoll --policy balanced,efficiency"},
            run};
}

Command load_command() {
    std::vector<Flag> flags = output_flags();
    flags.push_back({"target", "HOST:PORT", "The server, or a socket's path with --transport unix"});
    return {"load",
            "Send load to a running server, ours or not",
            "WORKLOAD",
            with_case_flags({"Load", "Method"}, flags),
            {"unpark load http --target 127.0.0.1:8080 --connections 64",
             "unpark load echo --target 127.0.0.1:7000 --rate 20k --slo p99=1ms"},
            load};
}

}  // namespace harness::cli
