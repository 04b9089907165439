#pragma once

#include "harness/plan/plan.hpp"

namespace harness {

/// Who can serve a workload, beside the registry's back ends.
struct Roster {
    std::vector<UserServer> servers;
    std::optional<std::string> target;
    bool named = false;  ///< Whether the user wrote the list of back ends.
};

/// Every combination of the settings' lists. Throws InputError.
std::vector<Setup> sweep(const Workload& workload, const Settings& settings);

/// Each setup on each of `names`, or on the default back ends without any. Throws InputError.
std::vector<Case> make_cases(const Workload& workload, const std::vector<Setup>& setups,
                             const std::vector<std::string>& names, const Roster& roster);

}  // namespace harness
