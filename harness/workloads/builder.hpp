#pragma once

#include <string>

#include "harness/plan/params.hpp"

namespace unpark {
class Builder;
}

namespace harness {

/// The runtime that a case asks for: the named Driver, with `--threads`, `--policy` and `--latency-budget`.
unpark::Builder builder_for(const std::string& driver, const Params& params);

}  // namespace harness
