#pragma once

#include <string>

#include "harness/report/json_file.hpp"
#include "harness/report/report.hpp"

namespace harness {

/// The JSON file.
std::string report_to_text(const Report& report);

/// Everything but the suite. Throws InputError with the path and the cause.
Report load_report(const std::string& path);

/// Throws InputError unless `json` is a report of a version that this program reads.
void check_report_format(const Json& json);

}  // namespace harness
