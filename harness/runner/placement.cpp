#include "harness/runner/placement.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

#include "harness/servers/listen.hpp"

namespace harness {

Seating assign_cpus(std::span<const Tenant> tenants) {
    std::map<std::string, std::size_t> threads_on;
    for (const Tenant& tenant : tenants) threads_on[tenant.host.machine] += tenant.threads;

    Seating seating;
    std::map<std::string, std::set<int>> taken_on;
    for (const auto& [host, threads] : tenants) {
        std::set<int>& taken = taken_on[host.machine];
        std::vector<int>& own = seating.cpus.emplace_back();
        for (const int cpu : host.cpus) {
            if (own.size() < threads && taken.insert(cpu).second) own.push_back(cpu);
        }
        if (own.size() < threads) {
            own = host.cpus;
            seating.shared = true;
        }
        if (host.cpu_quota && *host.cpu_quota < static_cast<double>(threads_on[host.machine]))
            seating.throttled = true;
    }
    return seating;
}

std::string choose_address(const Host& server, std::span<const Tenant> generators) {
    const auto remote = std::ranges::find_if(
        generators, [&](const Tenant& one) { return one.host.network != server.network; });
    if (remote == generators.end()) return loopback;
    if (server.interfaces.empty())
        throw std::runtime_error("the server has no IPv4 address but loopback; give one with --bind");
    for (const Interface& interface : server.interfaces) {
        // A container bridge has the same address on both machines, and leads nowhere.
        const auto leads_there = [&](const Interface& other) {
            return other.subnet == interface.subnet && other.address != interface.address;
        };
        if (std::ranges::any_of(remote->host.interfaces, leads_there)) return interface.address;
    }
    return server.interfaces.front().address;
}

}  // namespace harness
