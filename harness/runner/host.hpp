#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace harness {

struct Interface {
    std::string address;
    std::string subnet;
};

/// Where a child runs, which is anywhere that a launcher leads.
struct Host {
    std::string unpark_version;
    std::string machine;  ///< Equal for processes on the same running kernel.
    std::string network;  ///< Equal for processes that share a loopback interface.
    std::vector<int> cpus;
    std::optional<double> cpu_quota;
    std::vector<Interface> interfaces;  ///< IPv4, up, and not loopback.
};

Host describe_host();

}  // namespace harness
