#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/runner/host.hpp"

namespace harness {

/// A child and how many threads it keeps busy.
struct Tenant {
    Host host;
    std::size_t threads = 1;
};

struct Seating {
    std::vector<std::vector<int>> cpus;  ///< For each tenant.
    bool shared = false;
    bool throttled = false;
};

/// Gives each thread a CPU of its own, as far as they last. The first tenant takes from the front of its
/// machine's CPUs and the others follow.
Seating assign_cpus(std::span<const Tenant> tenants);

/// Loopback if every generator can reach that; else the server's address on their subnet, or its first.
std::string choose_address(const Host& server, std::span<const Tenant> generators);

}  // namespace harness
