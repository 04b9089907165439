#pragma once

#include "harness/plan/suite.hpp"
#include "harness/report/json_file.hpp"

namespace harness {

/// In the form of a suite file.
Json suite_to_json(const Suite& suite);

}  // namespace harness
