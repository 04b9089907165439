#pragma once

#include "harness/plan/plan.hpp"

namespace harness {

/// Refuses combinations of values that cannot work.
void check_case(const Workload& workload, const Setup& setup);

/// These refuse a run that is past the limits.
void check_case_count(std::size_t cases);
void check_size(const Plan& plan);

/// Refuses more connections than this machine has descriptors or ports for.
void check_machine(const Plan& plan);

/// Refuses anything but the name of a network workload.
void require_network(const std::string& workload);

/// Refuses a back end that is not one of the runtime's own, which alone have a recorder.
void require_traceable(const std::string& backend);

/// Whether the option means anything to the workload.
bool applies(const Option& option, const Workload& workload);

/// Refuses a setting that means nothing to any of the workloads.
void check_applies(const Settings& settings, const std::vector<std::string>& workloads);

}  // namespace harness
