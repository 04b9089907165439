#pragma once

#include <string>
#include <vector>

#include "harness/plan/plan.hpp"

namespace harness {

/// Sorts the cases of one entry and workload into groups, labels them, and gives each its baselines: the
/// back ends or `flag=value` terms in `baselines`, or the default without any. Throws InputError.
std::vector<Group> form_groups(const Workload& workload, const Method& method, const std::vector<Case>& cases,
                               const std::vector<std::string>& baselines);

}  // namespace harness
