#include "harness/report/report_json.hpp"

#include "harness/plan/limits.hpp"
#include "harness/report/round_fields.hpp"

namespace harness {

constexpr const char* report_format = "unpark-report";
constexpr int report_version = 1;

void fields(auto& visit, Estimate& estimate) {
    visit("median", estimate.median, Need::always);
    visit("low", estimate.low, Need::always);
    visit("high", estimate.high, Need::always);
}

void fields(auto& visit, Environment& machine) {
    visit("cpu_model", machine.cpu_model);
    visit("cpus_online", machine.cpus_online);
    visit("allowed_cpus", machine.allowed_cpus);
    visit("cpu_governor", machine.cpu_governor);
    visit("cpu_quota", machine.cpu_quota);
    visit("steal_share", machine.steal_share);
    visit("memory_bytes", machine.memory_bytes);
    visit("kernel", machine.kernel);
    visit("os", machine.os);
    visit("root", machine.root);
    visit("mitigations", machine.mitigations);
    visit("limits", machine.limits);
    visit("unpark_version", machine.unpark_version);
    visit("commit", machine.commit);
    visit("compiler", machine.compiler);
    visit("build_type", machine.build_type);
    visit("libraries", machine.libraries);
}

void fields(auto& visit, Placement& placement) {
    visit("server_cpus", placement.server_cpus);
    visit("client_cpus", placement.client_cpus);
    visit("generator", placement.generator);
    visit("shared_cpus", placement.shared_cpus);
    visit("throttled", placement.throttled);
}

void fields(auto& visit, CurvePoint& point) {
    visit("percentile", point.percentile, Need::always);
    visit("latency_ns", point.latency_ns, Need::always);
}

void fields(auto& visit, SizeLatency& size) {
    visit("bytes", size.bytes, Need::always);
    visit("samples", size.samples, Need::always);
    visit("p50_ns", size.p50_ns);
    visit("p99_ns", size.p99_ns);
    visit("p999_ns", size.p999_ns);
    visit("max_ns", size.max_ns);
}

void fields(auto& visit, SloResult& slo) {
    visit("percentile", slo.percentile, Need::always);
    visit("limit_ns", slo.limit, Need::always);
    visit("met", slo.met);
    visit("at_least", slo.at_least);
}

void fields(auto& visit, CaseResult& result) {
    visit("workload", result.workload, Need::always);
    visit("backend", result.backend, Need::always);
    visit("label", result.label);
    visit("kind", result.kind);
    visit("group", result.group);
    visit("group_label", result.group_label);
    visit("params", result.params, Need::always);
    visit("status", result.status, Need::always);
    visit("reason", result.reason);
    visit("flags", result.flags);
    visit("metrics", result.metrics, Need::always);
    visit("syscall_source", result.syscall_source);
    visit("latency_curve", result.latency_curve);
    visit("latency_by_size", result.latency_by_size);
    visit("slo", result.slo);
    visit("placement", result.placement);
    visit("anonymous_bytes_without_idle", result.anonymous_bytes_without_idle);
    visit("counting_pass", result.counting_pass);
    visit("rounds", result.rounds, Need::always);
}

void fields(auto& visit, Comparison& comparison) {
    visit("workload", comparison.workload, Need::always);
    visit("params", comparison.params);
    visit("backend", comparison.backend, Need::always);
    visit("baseline", comparison.baseline, Need::always);
    visit("case", comparison.case_index, Need::always);
    visit("baseline_case", comparison.baseline_index, Need::always);
    visit("metric", comparison.metric, Need::always);
    visit("ratio", comparison.ratio, Need::always);
    visit("verdict", comparison.verdict, Need::always);
    visit("reason", comparison.reason);
}

void fields(auto& visit, GateResult& gate) {
    visit("limit", gate.limit, Need::always);
    visit("outcome", gate.outcome, Need::always);
    visit("findings", gate.findings);
}

void fields(auto& visit, Report& report) {
    std::string format = report_format;
    int version = report_version;
    visit("format", format);
    visit("version", version);
    visit("started", report.started);
    visit("elapsed_ns", report.elapsed);
    visit("partial", report.partial);
    visit("summary", report.summary);
    visit("flags", report.flags);
    visit("gate", report.gate);
    visit("environment", report.environment, Need::always);
    visit("suite", report.suite, Need::always);
    visit("cases", report.cases, Need::always);
    visit("comparisons", report.comparisons, Need::always);
}

std::string report_to_text(const Report& report) {
    // Each member of a case, and of a comparison, gets one line.
    constexpr std::size_t depth = 3;
    return indented(encode(report), depth);
}

void check_report_format(const Json& json) {
    if (!json.is_object() || json.value("format", Json()) != report_format) {
        throw InputError("not an unpark report: its \"format\" is not \"{}\"", report_format);
    }
    const Json version = json.value("version", Json());
    if (version == report_version) return;
    within("version", [&] { expect(version.is_number(), "a number", version); });
    throw InputError("its version is {}, and this program reads version {}{}", compact(version),
                     report_version, version > report_version ? "; use a newer unpark" : "");
}

Report load_report(const std::string& path) {
    return within(path, [&] {
        const Json json = parse_json(read_input(path, limits::report_bytes));
        check_report_format(json);
        Report report;
        decode(json, report);
        for (CaseResult& result : report.cases) {
            if (result.label.empty()) result.label = result.backend;
            if (result.group_label.empty()) result.group_label = result.workload;
            if (result.rounds.size() > limits::rounds)
                throw InputError("the limit is {} rounds in a case", limits::rounds);
        }
        for (const Comparison& comparison : report.comparisons) {
            if (std::max(comparison.case_index, comparison.baseline_index) >= report.cases.size()) {
                throw InputError("a comparison refers to a case that is not there");
            }
        }
        return report;
    });
}

}  // namespace harness
