#include <nlohmann/json.hpp>

#include "harness/cli/command.hpp"
#include "harness/plan/units.hpp"
#include "harness/report/json_file.hpp"
#include "harness/report/table.hpp"
#include "harness/servers/backend.hpp"

namespace harness::cli {
namespace {

std::string kind_of(const Workload& workload) {
    return workload.kind == Workload::Kind::network ? "network" : "in-process";
}

Json or_null(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

std::string as_json() {
    Json json;
    for (const Backend& backend : backends()) {
        Json served = Json::array();
        for (const Workload& workload : workloads()) {
            if (!backend.unsupported(workload, workload.defaults)) served.push_back(workload.name);
        }
        const auto reason = backend.unavailable();
        json["backends"].push_back({{"name", backend.name},
                                    {"kind", name_of(backend.kind)},
                                    {"summary", backend.summary},
                                    {"version", or_null(backend.version)},
                                    {"available", !reason},
                                    {"reason", or_null(reason)},
                                    {"workloads", served}});
    }
    for (const Workload& workload : workloads()) {
        json["workloads"].push_back({{"name", workload.name},
                                     {"kind", kind_of(workload)},
                                     {"summary", workload.summary},
                                     {"flags", workload.params}});
    }
    return indented(json, 2);
}

std::string as_tables() {
    Table servers{{"back end", "kind", "version", "what it is"}, {}};
    std::vector<std::string> notes;
    for (const Backend& backend : backends()) {
        servers.rows.push_back(
            {backend.name, name_of(backend.kind), backend.version.value_or(""), backend.summary});
        if (const auto reason = backend.unavailable())
            notes.push_back(backend.name + " cannot run here: " + *reason);
    }
    Table loads{{"workload", "kind", "one operation"}, {}};
    for (const Workload& workload : workloads())
        loads.rows.push_back({workload.name, kind_of(workload), workload.summary});
    return format_table(servers, Style::terminal) + format_list(notes, Style::terminal) +
           format_table(loads, Style::terminal);
}

int list(const Arguments& arguments) {
    print(arguments.has("json") ? as_json() : as_tables());
    return exit_status::done;
}

}  // namespace

Command list_command() {
    return {"list",
            "Show the back ends and workloads, and what cannot run here",
            "",
            {{"json", "", "As JSON, with the workloads that each back end has"}},
            {"unpark list --json"},
            list};
}

}  // namespace harness::cli
