#pragma once

#include <string>

#include "harness/plan/params.hpp"
#include "harness/workloads/workload.hpp"
#include "unpark/runtime.hpp"

namespace harness {

/// The runtime that a case asks for: the named Driver, with `--threads`, `--policy` and `--latency-budget`.
/// One thread is `current_thread`, which runs only inside block_on(); more are `multi_thread`.
unpark::Builder builder_for(const std::string& driver, const Params& params);

inline LoopCounts counts_of(const unpark::Handle& runtime) {
    const unpark::Counters counters = runtime.counters();
    return {counters.loop_turns, counters.system_calls};
}

}  // namespace harness
