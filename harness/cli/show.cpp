#include "harness/cli/command.hpp"
#include "harness/plan/input_error.hpp"
#include "harness/plan/values.hpp"
#include "harness/report/render.hpp"
#include "harness/report/report_json.hpp"

namespace harness::cli {
namespace {

int show(const Arguments& arguments) {
    const std::string format = arguments.value("format").value_or("table");
    within("--format", [&] { parse_choice(format, {"table", "markdown", "csv"}); });
    const Report report = load_report(arguments.words.front());
    print(format == "csv" ? render_csv(report)
                          : render(report, format == "table" ? Style::terminal : Style::markdown));
    return exit_status::done;
}

}  // namespace

Command show_command() {
    return {"show",
            "Print a stored report",
            "REPORT",
            {{"format", "KIND", "table, markdown or csv (table)"}},
            {"unpark show report.json --format markdown"},
            show};
}

}  // namespace harness::cli
