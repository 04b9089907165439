#include "harness/plan/plan.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "harness/plan/cases.hpp"
#include "harness/plan/checks.hpp"
#include "harness/plan/groups.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/names.hpp"
#include "harness/plan/text.hpp"

namespace harness {
namespace {

Names get(const Settings& settings, const std::string& name) {
    const auto found = settings.find(name);
    return found == settings.end() ? Names{} : found->second;
}

/// Workloads among the flags choose from an entry's own. An entry without any takes theirs, or the servers'.
Names workloads_of(const Suite& suite, const Settings& entry, const Settings& flags) {
    Names own = get(entry, "workload");
    Names asked = get(flags, "workload");
    if (!own.empty()) {
        std::erase_if(
            own, [&](const auto& name) { return !asked.empty() && std::ranges::count(asked, name) == 0; });
        return own;
    }
    if (!asked.empty()) return asked;
    std::set<std::string> served;
    for (const UserServer& server : suite.servers)
        served.insert(server.workloads.begin(), server.workloads.end());
    if (served.empty()) throw InputError("suite '{}' has an entry with no workload", suite.name);
    return {served.begin(), served.end()};
}

/// Whether the flags take an entry's baseline, a back end or a `flag=value`, out of the run.
bool is_overridden(const std::string& baseline, const Settings& flags) {
    const Names halves = split(baseline, '=');
    const bool is_term = halves.size() == 2 && find_option(halves.front()) != nullptr;
    const Names asked = get(flags, is_term ? halves.front() : "backend");
    if (asked.empty() || asked == Names{"all"}) return false;
    return std::ranges::count(asked, is_term ? halves.back() : baseline) == 0;
}

Settings settings_for(const Workload& workload, Settings settings, const Settings& flags) {
    std::erase_if(settings["baseline"], [&](const auto& name) { return is_overridden(name, flags); });
    if (settings["baseline"].empty()) settings.erase("baseline");
    settings = overlaid(std::move(settings), flags);
    std::erase_if(settings,
                  [&](const auto& setting) { return !applies(*find_option(setting.first), workload); });
    settings["workload"] = {workload.name};
    return settings;
}

void add_entry(Plan& plan, const Workload& workload, const Settings& settings, const Roster& roster) {
    const std::vector<Setup> setups = sweep(workload, settings);
    const std::vector<Case> cases = make_cases(workload, setups, get(settings, "backend"), roster);
    for (Group& group : form_groups(workload, setups.front().method, cases, get(settings, "baseline"))) {
        if (std::ranges::count(plan.groups, group) == 0) plan.groups.push_back(std::move(group));
    }
    plan.suite.entries.push_back(settings);
    check_size(plan);
}

void warn_of_unused(Plan& plan, const Settings& flags) {
    const std::map<std::string, std::string> needs{{"arrival", "--rate or --slo"},
                                                   {"policy", "a back end on unpark's runtime"},
                                                   {"latency-budget", "--policy efficiency"}};
    std::set<std::string> used;
    for (const Group& group : plan.groups) {
        for (const Case& one : group.cases) {
            for (const auto& value : one.values) used.insert(value.first);
        }
    }
    for (const auto& [name, need] : needs) {
        if (flags.contains(name) && !used.contains(name)) {
            plan.warnings.push_back(fmt::format("--{} has no effect without {}", name, need));
        }
    }
}

}  // namespace

std::size_t Group::rounds() const {
    // A round of a search is itself several windows.
    constexpr std::size_t usual = 20;
    constexpr std::size_t in_search = 10;
    return method.rounds.value_or(searches(cases.front()) ? in_search : usual);
}

std::size_t Plan::cases() const {
    std::size_t count = 0;
    for (const Group& group : groups) count += group.cases.size();
    return count;
}

std::size_t Plan::rounds() const {
    std::size_t count = 0;
    for (const Group& group : groups) count += group.cases.size() * group.rounds();
    return count;
}

Plan make_plan(const Suite& suite, const Settings& flags, const std::optional<std::string>& target) {
    Plan plan{suite, {}, {}};
    plan.suite.entries.clear();
    if (!suite.seed) plan.suite.seed = std::random_device{}();
    const Roster roster{suite.servers, target,
                        flags.contains("backend") || suite.origin == Suite::Origin::file};

    Names planned;
    for (const Settings& entry : suite.entries) {
        for (const std::string& name : workloads_of(suite, entry, flags)) {
            const Workload& workload = *find_workload(name);
            add_entry(plan, workload, settings_for(workload, entry, flags), roster);
            planned.push_back(name);
        }
    }
    for (const std::string& name : get(flags, "workload")) {
        if (std::ranges::count(planned, name) == 0)
            throw InputError("suite '{}' has no {} cases", suite.name, name);
    }
    check_applies(flags, planned);
    warn_of_unused(plan, flags);
    return plan;
}

Group single_case(const Settings& flags) {
    for (const auto& [name, values] : flags) {
        if (values.size() > 1) throw InputError("{} takes one value here", name);
    }
    Suite suite;
    suite.entries.emplace_back();
    Settings settings = flags;
    settings.try_emplace("backend", Names{"epoll"});
    Group group = make_plan(suite, settings).groups.front();
    if (group.cases.size() > 1) throw InputError("backend takes one value here");
    return group;
}

}  // namespace harness
