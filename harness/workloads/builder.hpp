#pragma once

#include <string>

#include "harness/plan/params.hpp"
#include "unpark/runtime.hpp"

namespace harness {

/// The runtime that a case asks for: the named Driver, with `--threads`, `--policy` and `--latency-budget`.
/// One thread is `current_thread`, which runs only inside block_on(); more are `multi_thread`.
unpark::Builder builder_for(const std::string& driver, const Params& params);

}  // namespace harness
