#include "harness/plan/cases.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "harness/plan/checks.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/names.hpp"
#include "harness/plan/text.hpp"
#include "harness/servers/backend.hpp"

namespace harness {
namespace {

bool is_default(const Backend& backend, const Workload& workload) {
    if (backend.kind == Backend::Kind::peer || backend.name == "epoll") return true;
    return workload.touches_driver && (backend.name == "asio" || backend.name == "uring");
}

/// Back ends that the user did not name are left out of what they have no counterpart for.
Names unnamed_backends(const Workload& workload, const Roster& roster, bool all) {
    Names names;
    for (const Backend& backend : backends()) {
        if ((all || is_default(backend, workload)) && !backend.unsupported(workload, workload.defaults)) {
            names.push_back(backend.name);
        }
    }
    for (const UserServer& server : roster.servers) {
        if (std::ranges::count(server.workloads, workload.name) > 0) names.push_back(server.name);
    }
    return names;
}

bool takes_policy(const Backend& backend, const Workload& workload, Params params) {
    params.policy = Policy::latency;
    return !backend.unsupported(workload, params);
}

void drop_policy(Params& params) {
    params.policy = Params{}.policy;
    params.latency_budget = Params{}.latency_budget;
}

Values values_of(const Workload& workload, const Setup& setup, bool has_policy) {
    Values values;
    for (const std::string& name : workload.params)
        values[name] = find_option(name)->show(setup.params).value;
    if (!setup.params.rate) values.erase("rate");
    if (!setup.params.rate && !setup.method.slo) values.erase("arrival");
    if (!has_policy) values.erase("policy");
    if (setup.params.policy != Policy::efficiency) values.erase("latency-budget");
    return values;
}

std::optional<std::string> why_not(const UserServer& server, const Workload& workload, const Params& params) {
    if (std::ranges::count(server.workloads, workload.name) == 0)
        return "it serves only " + join(server.workloads);
    if (params.transport != Transport::tcp) return "a suite's servers are reached over TCP only";
    return std::nullopt;
}

[[noreturn]] void refuse_backend(const std::string& name, const Roster& roster) {
    Names choices = names_in(backends());
    for (const UserServer& server : roster.servers) choices.push_back(server.name);
    throw InputError("unknown back end '{}'; choose from {}", name, join(choices));
}

/// Probing a back end may set up a ring or start a program, so each is asked once.
const std::optional<std::string>& unavailable(const Backend& backend) {
    static std::map<std::string, std::optional<std::string>> answers;
    const auto [answer, is_new] = answers.try_emplace(backend.name);
    if (is_new) answer->second = backend.unavailable();
    return answer->second;
}

Case make_case(const Workload& workload, Setup setup, const std::string& name, const Roster& roster) {
    const Backend* backend = roster.target ? nullptr : find_backend(name);
    const bool has_policy = backend != nullptr && takes_policy(*backend, workload, setup.params);
    if (!has_policy) drop_policy(setup.params);
    // A silent UDP socket does not exist for the server.
    if (setup.params.transport == Transport::udp) setup.params.idle = 0;

    Case one;
    one.backend = name;
    one.kind = backend != nullptr ? name_of(backend->kind) : "user";
    one.params = setup.params;
    one.values = values_of(workload, setup, has_policy);
    one.target = roster.target;
    if (backend != nullptr) {
        one.skip = backend->unsupported(workload, setup.params);
        // Behind a launcher, only the machine at the other end can tell.
        if (!one.skip && setup.method.server_via.empty()) one.skip = unavailable(*backend);
    } else if (roster.target) {
        one.values.erase("threads");
    } else {
        const auto server = std::ranges::find(roster.servers, name, &UserServer::name);
        if (server == roster.servers.end()) refuse_backend(name, roster);
        one.command = server->command;
        one.skip = why_not(*server, workload, setup.params);
    }
    return one;
}

}  // namespace

std::vector<Setup> sweep(const Workload& workload, const Settings& settings) {
    std::vector<Setup> setups{{workload.defaults, {}}};
    for (const Option& option : options()) {
        const auto given = settings.find(option.name);
        if (given == settings.end() || option.apply == nullptr) continue;
        const Names& values = given->second;
        const bool sweeps = option.show != nullptr;
        if (sweeps) check_case_count(setups.size() * values.size());
        std::vector<Setup> next;
        for (const Setup& setup : setups) {
            for (std::size_t index = 0; index < values.size(); ++index) {
                if (sweeps || index == 0) next.push_back(setup);
                option.apply(next.back(), values[index]);
            }
        }
        setups = std::move(next);
    }
    for (const Setup& setup : setups) check_case(workload, setup);
    return setups;
}

std::vector<Case> make_cases(const Workload& workload, const std::vector<Setup>& setups, const Names& names,
                             const Roster& roster) {
    const bool all = names == Names{"all"};
    const bool listed = !names.empty() && !all;
    Names chosen = listed ? names : unnamed_backends(workload, roster, all);
    if (roster.target) chosen = {*roster.target};

    std::vector<Case> cases;
    // A sweep of the policy gives a peer the same case again and again.
    std::set<std::tuple<std::string, std::size_t, Values>> seen;
    for (const Setup& setup : setups) {
        std::map<std::string, std::size_t> occurrences;
        for (const std::string& name : chosen) {
            Case one = make_case(workload, setup, name, roster);
            one.occurrence = ++occurrences[name];
            one.named = listed && roster.named;
            if (seen.emplace(name, one.occurrence, one.values).second) cases.push_back(std::move(one));
        }
        check_case_count(cases.size());
    }
    return cases;
}

}  // namespace harness
