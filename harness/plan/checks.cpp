#include "harness/plan/checks.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "harness/plan/input_error.hpp"
#include "harness/plan/limits.hpp"
#include "harness/plan/text.hpp"
#include "harness/servers/backend.hpp"

namespace harness {
namespace {

void check_sockets(const Params& params) {
    const std::size_t sockets = params.connections + params.idle;
    constexpr std::size_t spare_descriptors = 64;
    rlimit files{};
    if (::getrlimit(RLIMIT_NOFILE, &files) == 0 && sockets + spare_descriptors > files.rlim_max) {
        throw InputError(
            "{} connections need {} descriptors, but the hard limit on open files is {}; "
            "raise it (ulimit -Hn)",
            sockets, sockets + spare_descriptors, files.rlim_max);
    }
    std::size_t first = 0;
    std::size_t last = 0;
    std::ifstream range("/proc/sys/net/ipv4/ip_local_port_range");
    if (params.transport != Transport::unix_socket && range >> first >> last && sockets > last - first + 1) {
        throw InputError(
            "{} connections need as many ports, but the limit is {}; widen net.ipv4.ip_local_port_range",
            sockets, last - first + 1);
    }
}

void check_datagrams(const Workload& workload, const Params& params) {
    if (workload.name != "echo") throw InputError("transport udp serves echo only, not {}", workload.name);
    for (const WeightedSize& size : params.size) {
        if (size.bytes > limits::datagram_bytes) {
            throw InputError("size {} is past the limit of a datagram, {}", size.bytes,
                             limits::datagram_bytes);
        }
    }
}

/// Refuses a name that no entry of that kind has, and lists those that do.
template <class Entry>
void require_kind(std::span<const Entry> entries, typename Entry::Kind kind, const std::string& name,
                  std::string_view refusal) {
    std::vector<std::string> choices;
    for (const Entry& entry : entries) {
        if (entry.kind == kind) choices.push_back(entry.name);
    }
    if (std::ranges::count(choices, name) > 0) return;
    throw InputError("'{}' {}; choose from {}", name, refusal, join(choices));
}

}  // namespace

void check_case(const Workload& workload, const Setup& setup) {
    if (workload.kind != Workload::Kind::network) return;
    const auto& [params, method] = setup;
    if (params.transport == Transport::udp) check_datagrams(workload, params);
    if (params.connections + params.idle > limits::connections) {
        throw InputError("the limit is {} connections, idle ones included", limits::connections);
    }
    const std::size_t senders = method.client_threads * std::max<std::size_t>(method.client_via.size(), 1);
    if (params.connections < senders) {
        throw InputError("{} generator threads need at least as many connections, not {}", senders,
                         params.connections);
    }
}

void check_case_count(std::size_t cases) {
    if (cases > limits::cases) throw InputError("the limit is {} cases in a run", limits::cases);
}

void check_size(const Plan& plan) {
    check_case_count(plan.cases());
    if (plan.rounds() > limits::rounds_in_run) {
        throw InputError("the limit is {} rounds in a run, over all its cases", limits::rounds_in_run);
    }
}

void check_machine(const Plan& plan) {
    for (const Group& group : plan.groups) {
        // A launcher may lead to a machine with other limits.
        if (!group.is_network() || !group.method.server_via.empty() || !group.method.client_via.empty())
            continue;
        for (const Case& one : group.cases) check_sockets(one.params);
    }
}

void require_network(const std::string& workload) {
    require_kind(workloads(), Workload::Kind::network, workload, "is not a network workload");
}

void require_traceable(const std::string& backend) {
    require_kind(backends(), Backend::Kind::driver, backend, "cannot be traced");
}

bool applies(const Option& option, const Workload& workload) {
    if (option.show != nullptr) return std::ranges::count(workload.params, option.name) > 0;
    static const std::set<std::string> network_only{"slo", "bind", "client-threads", "client-via"};
    return workload.kind == Workload::Kind::network || !network_only.contains(option.name);
}

void check_applies(const Settings& settings, const std::vector<std::string>& workloads) {
    for (const auto& setting : settings) {
        const Option& option = *find_option(setting.first);
        const auto takes_it = [&](const std::string& name) { return applies(option, *find_workload(name)); };
        if (workloads.empty() || std::ranges::any_of(workloads, takes_it)) continue;
        throw InputError("{} does not apply to {}, which takes {}", option.name, workloads.front(),
                         join(find_workload(workloads.front())->params));
    }
}

}  // namespace harness
