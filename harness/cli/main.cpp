#include <CLI/CLI.hpp>
#include <csignal>

#include "harness/cli/command.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/names.hpp"
#include "harness/plan/text.hpp"
#include "harness/report/build_info.hpp"
#include "harness/runner/agent.hpp"
#include "harness/servers/process.hpp"
#include "harness/workloads/micro.hpp"

namespace harness::cli {
namespace {

std::vector<Command> commands() {
    return {
        list_command(),     //
        run_command(),      //
        serve_command(),    //
        load_command(),     //
        trace_command(),    //
        show_command(),     //
        compare_command(),  //
    };
}

std::string overview() {
    std::string text =
        "Measures I/O models and async runtimes on this machine.\n\nUsage: unpark COMMAND [--help]\n\n";
    for (const Command& command : commands())
        text += fmt::format("  {:9}{}\n", command.name, command.summary);
    return text +
           "  micro    Run the in-process workloads under Google Benchmark, with its flags\n\n"
           "Start with: unpark run\n";
}

void declare(CLI::App& app, const Command& command) {
    constexpr std::size_t help_column = 30;
    app.get_formatter()->column_width(help_column);
    app.allow_extras();
    app.footer("Examples:\n  " + join(command.examples, "\n  "));
    for (const Flag& flag : command.flags) {
        const std::string name = "--" + flag.name;
        CLI::Option* option = flag.placeholder.empty() ? app.add_flag(name)->disable_flag_override()
                                                       : app.add_option(name)->option_text(flag.placeholder);
        option->description(flag.help)
            ->group(flag.section)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    }
}

Arguments collect(const CLI::App& app, const Command& command) {
    Arguments arguments;
    std::vector<std::string> choices;
    for (const Flag& flag : command.flags) {
        const auto& values = app.get_option(choices.emplace_back("--" + flag.name))->results();
        if (values.empty()) continue;
        if (values.front().starts_with("--"))
            throw InputError("--{} needs a value: {}", flag.name, flag.placeholder);
        arguments.flags[flag.name] = values;
    }
    arguments.words = app.remaining();
    for (const std::string& word : arguments.words) {
        if (word.starts_with('-'))
            throw InputError("unknown flag '{}'; {} takes {}", word, command.name, join(choices));
    }
    const std::size_t wanted = command.words.empty() ? 0 : split(command.words, ' ').size();
    if (!command.words.starts_with('[') && arguments.words.size() != wanted) {
        throw InputError("usage: unpark {} {} [FLAG...]", command.name, command.words);
    }
    return arguments;
}

int execute(const Command& command, int argc, char** argv) {
    CLI::App app(command.summary,
                 std::string(trim(fmt::format("unpark {} {}", command.name, command.words))));
    declare(app, command);
    try {
        app.parse(argc, argv);
    } catch (const CLI::CallForHelp&) {
        print(app.help());
        return exit_status::done;
    } catch (const CLI::ParseError& error) {
        throw InputError("{}", error.what());
    }
    return command.run(collect(app, command));
}

/// `argv[0]` is the subcommand.
int dispatch(int argc, char** argv) {
    const std::string name = argc > 0 ? argv[0] : "";
    if (name == "agent") run_agent();
    if (name == "micro") return run_micro(argc, argv);
    if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
        print(name == "--version" ? fmt::format("unpark {}\n", build_info.version) : overview());
        return exit_status::done;
    }
    const std::vector<Command> all = commands();
    if (const auto* command = find_named<Command>(all, name)) return execute(*command, argc, argv);
    throw InputError("{}; choose from {}, micro, or see --help",
                     name.empty() ? "no command" : fmt::format("unknown command '{}'", name),
                     join(names_in(all)));
}

}  // namespace
}  // namespace harness::cli

int main(int argc, char** argv) {
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    // An inherited SIG_IGN would reap children before their endings can be read.
    std::signal(SIGCHLD, SIG_DFL);
    harness::raise_descriptor_limit();
    try {
        return harness::cli::dispatch(argc - 1, argv + 1);
    } catch (const harness::InputError& error) {
        harness::cli::complain(error.what());
        return harness::exit_status::bad_input;
    } catch (const std::exception& error) {
        harness::cli::complain(error.what());
        return harness::exit_status::failed;
    }
}
