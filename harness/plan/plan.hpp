#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "harness/plan/suite.hpp"
#include "harness/workloads/workload.hpp"

namespace harness {

/// One back end with one set of parameters.
struct Case {
    std::string backend;
    std::string kind;            ///< driver, model, peer, floor or user.
    std::size_t occurrence = 1;  ///< 2 where the back end is named for the second time.
    std::string label;           ///< Unique within the group.
    Params params;
    Values values;                       ///< The parameters that apply, as the report shows them.
    Argv command;                        ///< Of a user's server.
    std::optional<std::string> target;   ///< A server that is already running.
    std::optional<std::string> skip;     ///< Why it cannot run.
    bool named = false;                  ///< Asked for by name, so a skip is a failure.
    std::vector<std::size_t> baselines;  ///< Positions in the group.
    bool operator==(const Case&) const = default;
};

/// Cases whose rounds are interleaved, so that they can be compared.
struct Group {
    const Workload* workload = nullptr;
    std::string label;
    Method method;
    std::vector<Case> cases;
    bool operator==(const Group&) const = default;

    [[nodiscard]] bool is_network() const { return workload->kind == Workload::Kind::network; }
    /// Whether each round searches for the highest rate that holds the goal.
    [[nodiscard]] bool searches(const Case& one) const { return method.slo && !one.params.rate; }
    /// Of each case.
    [[nodiscard]] std::size_t rounds() const;
};

/// What a run measures, with every list swept and every value checked.
struct Plan {
    Suite suite;  ///< With the flags and the seed filled in: it gives this plan again.
    std::vector<Group> groups;
    std::vector<std::string> warnings;

    /// Totals over all groups.
    [[nodiscard]] std::size_t cases() const;
    [[nodiscard]] std::size_t rounds() const;
};

/// Lays `flags` over every entry of `suite`, sweeps the lists and checks the result. With a `target`, that
/// running server takes the place of the back ends. Throws InputError.
Plan make_plan(const Suite& suite, const Settings& flags, const std::optional<std::string>& target = {});

/// The one case that `flags` describe, for a command that does not sweep. Throws InputError.
Group single_case(const Settings& flags);

}  // namespace harness
