#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace harness {

/// The machine and the build. results/report.schema.json describes each member.
struct Environment {
    std::optional<std::string> cpu_model;
    std::size_t cpus_online = 0;
    std::vector<int> allowed_cpus;
    std::optional<std::string> cpu_governor;
    std::optional<double> cpu_quota;
    std::optional<double> steal_share;
    std::uint64_t memory_bytes = 0;
    std::string kernel;
    std::optional<std::string> os;
    bool root = false;
    std::map<std::string, std::string> mitigations;
    std::map<std::string, std::string> limits;
    std::string unpark_version;
    std::optional<std::string> commit;
    std::string compiler;
    std::string build_type;
    std::map<std::string, std::string> libraries;
};

/// All but `steal_share`, which takes a StealWatch.
Environment read_environment();

/// What makes results of the two incomparable, a phrase each. A different build does not.
std::vector<std::string> machine_differences(const Environment& old_one, const Environment& new_one);

/// Measures the share of all CPU time that the hypervisor took since it was made.
class StealWatch {
public:
    [[nodiscard]] std::optional<double> share() const;

private:
    struct Ticks {
        double stolen = 0;
        double total = 0;
    };
    static Ticks read();

    Ticks start_ = read();
};

}  // namespace harness
