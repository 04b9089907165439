#include "harness/cli/command.hpp"
#include "harness/report/render.hpp"
#include "harness/report/report_json.hpp"
#include "harness/report/sentences.hpp"

namespace harness::cli {
namespace {

int compare(const Arguments& arguments) {
    const std::optional<Gate> gate = arguments.gate();
    Report old_report = load_report(arguments.words[0]);
    Change change = compare_reports(std::move(old_report), load_report(arguments.words[1]));

    int status = exit_status::done;
    std::vector<std::string> closing = change.missing;
    if (gate) {
        const GateResult result =
            judge(*gate, change.cases, change.pairs, change.comparisons, change.missing).result;
        closing = gate_sentences(result);
        status = status_of(result);
    }
    if (change.pairs.empty()) change.notes.emplace_back("The reports have no case in common, floors aside.");
    change.notes.insert(change.notes.end(), closing.begin(), closing.end());
    print(render(change, Style::terminal));
    return status;
}

}  // namespace

Command compare_command() {
    return {"compare",
            "Compare two stored reports, scaled by a floor that both measured",
            "OLD NEW",
            with_gate_flags({}),
            {"unpark compare old.json new.json --fail-if-slower 10% --metric cpu"},
            compare};
}

}  // namespace harness::cli
