#pragma once

#include <map>
#include <string>
#include <string_view>

#include "harness/plan/suite.hpp"

namespace harness {

/// The text of quick.json and full.json, by name.
extern const std::map<std::string, std::string_view> built_in_suites;

/// The text of a suite file, or of a report, whose plan is taken. Throws InputError.
Suite parse_suite(std::string_view text);

/// A built-in suite by its name, or else a file. Throws InputError with the path and the cause.
Suite load_suite(const std::string& name);

}  // namespace harness
