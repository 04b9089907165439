#include <fmt/format.h>

#include <iomanip>
#include <sstream>

#include "harness/plan/text.hpp"
#include "harness/report/render.hpp"

namespace harness {
namespace {

std::string cell(double number) { return fmt::format("{:.10g}", number); }

std::string cell(const std::string& text) {
    std::string safe(trim(printable(text)));
    // A spreadsheet would run these as a formula.
    if (safe.find_first_of("=+-@") == 0) safe.insert(0, "'");
    if (safe.find_first_of(",;\"") == std::string::npos) return safe;
    std::ostringstream quoted;
    quoted << std::quoted(safe, '"', '"');
    return quoted.str();
}

std::vector<std::string> headings() {
    std::vector<std::string> names{"workload", "backend", "label"};
    for (const Option& option : options()) {
        if (option.show != nullptr) names.push_back(option.name);
    }
    names.insert(names.end(), {"status", "reason", "flags"});
    for (const Metric& metric : metrics())
        names.insert(names.end(), {metric.name, metric.name + "_low", metric.name + "_high"});
    return names;
}

std::vector<std::string> row_of(const CaseResult& result) {
    std::vector<std::string> row{cell(result.workload), cell(result.backend), cell(result.label)};
    for (const Option& option : options()) {
        if (option.show == nullptr) continue;
        const auto found = result.params.find(option.name);
        row.push_back(found == result.params.end()
                          ? ""
                          : std::visit([](const auto& value) { return cell(value); }, found->second));
    }
    row.insert(row.end(),
               {name_of(result.status), cell(result.reason.value_or("")), cell(join(result.flags, " "))});
    for (const Metric& metric : metrics()) {
        const auto estimate = result.metric(metric.name);
        for (const auto part : {&Estimate::median, &Estimate::low, &Estimate::high})
            row.push_back(estimate ? cell(*estimate.*part) : "");
    }
    return row;
}

}  // namespace

std::string render_csv(const Report& report) {
    std::string text = join(headings(), ",") + "\n";
    for (const CaseResult& result : report.cases) text += join(row_of(result), ",") + "\n";
    return text;
}

}  // namespace harness
