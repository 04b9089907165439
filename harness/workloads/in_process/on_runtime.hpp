#pragma once

#include <memory>
#include <string>

#include "harness/plan/params.hpp"
#include "harness/workloads/workload.hpp"

namespace harness {

/// An in-process workload on our runtime, over the named Driver. Throws, naming the cause, if it cannot
/// start.
std::unique_ptr<InProcess> make_runtime_workload(const std::string& driver, const Workload& workload,
                                                 const Params& params);

}  // namespace harness
