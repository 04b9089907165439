#pragma once

#include <string>

#include "harness/report/across_reports.hpp"
#include "harness/report/report.hpp"
#include "harness/report/table.hpp"

namespace harness {

/// For each group its figures and its ratios, then the closing sentences.
std::string render(const Report& report, Style style);

/// The ratios of new to old, then the notes.
std::string render(const Change& change, Style style);

/// One row for each case, in base units.
std::string render_csv(const Report& report);

}  // namespace harness
