#include "harness/cli/command.hpp"

#include <algorithm>
#include <cstdio>

#include "harness/plan/input_error.hpp"
#include "harness/plan/text.hpp"
#include "harness/servers/descriptor.hpp"

namespace harness::cli {

std::optional<std::string> Arguments::value(const std::string& name) const {
    if (!has(name)) return std::nullopt;
    const auto& values = flags.at(name);
    if (values.size() > 1) throw InputError("--{} is given more than once", name);
    return values.front();
}

Settings Arguments::settings() const {
    Settings settings;
    if (!words.empty()) within("workload", [&] { set_option(settings, *find_option("workload"), words); });
    for (const Option& option : options()) {
        if (has(option.name))
            within("--" + option.name, [&] { set_option(settings, option, flags.at(option.name)); });
    }
    return settings;
}

std::optional<Gate> Arguments::gate() const {
    const auto limit = value("fail-if-slower");
    if (limit) return parse_gate(*limit, has("metric") ? flags.at("metric") : std::vector<std::string>{});
    if (has("metric")) throw InputError("--metric narrows a gate, so it needs --fail-if-slower");
    return std::nullopt;
}

std::vector<Flag> with_case_flags(const std::vector<std::string>& names, std::vector<Flag> others) {
    std::vector<Flag> flags;
    for (const Option& option : options()) {
        if (std::ranges::count(names, option.name) + std::ranges::count(names, option.section) == 0) continue;
        flags.push_back({option.name, option.placeholder, option.help, option.section});
    }
    std::ranges::move(others, std::back_inserter(flags));
    return flags;
}

std::vector<Flag> with_gate_flags(std::vector<Flag> others) {
    others.push_back(
        {"fail-if-slower", "10%", "Exit with 1 if a case is this much worse than its baseline", "Gate"});
    others.push_back({"metric", "A,B", "What the gate looks at: throughput, cpu, p99 (all three)", "Gate"});
    return others;
}

void print(std::string_view text) {
    try {
        write_all(STDOUT_FILENO, text);
    } catch (const std::system_error& error) {
        // A reader such as `head` has seen all that it wants.
        if (error.code() != std::errc::broken_pipe) throw;
    }
}

void complain(std::string_view text) {
    std::fputs(fmt::format("unpark: {}\n", printable(text)).c_str(), stderr);
}

}  // namespace harness::cli
