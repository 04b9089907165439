#include "harness/report/render.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "harness/plan/text.hpp"
#include "harness/plan/units.hpp"
#include "harness/report/flags.hpp"
#include "harness/report/sentences.hpp"
#include "harness/workloads/workload.hpp"

namespace harness {
namespace {

using Cases = std::vector<const CaseResult*>;
using Comparisons = std::vector<const Comparison*>;

/// Latency, CPU and wakeups always stand side by side, so what a wait policy costs shows beside its gain.
bool is_shown(const Metric& metric, const CaseResult& result) {
    static const std::set<std::string> hidden{"cpu_cores", "loop_turns_per_op", "own_syscalls_per_op",
                                              "send_lag_p99_ns", "client_useful_share"};
    if (metric.name == "bytes_per_second") return result.workload == "stream";
    if (metric.name == "wakeups_per_second") return result.workload == "idle";
    return !hidden.contains(metric.name);
}

std::string figure_cell(const Metric& metric, const CaseResult& result) {
    const auto estimate = result.metric(metric.name);
    if (!estimate || !is_shown(metric, result)) return "";
    // A median over the rounds would hide the one round in which something went wrong.
    if (metric.name == "latency_max_ns" && !result.latency_curve.empty()) {
        return metric.format(static_cast<double>(result.latency_curve.back().latency_ns));
    }
    if (metric.name == "unanswered" || metric.name == "lost") {
        double total = 0;
        for (const double count : samples_of(metric, result)) total += count;
        return total == 0 ? "" : fmt::format("{}", total);
    }
    const bool at_least = metric.name == "slo_ops_per_second" && result.slo && result.slo->at_least;
    return (at_least ? "at least " : "") + metric.format(estimate->median);
}

Table figures_table(const Cases& cases) {
    Table table{{"back end"}, {}};
    for (const Metric& metric : metrics()) table.headings.push_back(metric.heading);
    table.end_of_numbers = table.headings.size();
    table.headings.insert(table.headings.end(), {"goal", "flags"});
    for (const CaseResult* result : cases) {
        if (result->status != Status::ok) continue;
        auto& row = table.rows.emplace_back(1, result->label);
        for (const Metric& metric : metrics()) row.push_back(figure_cell(metric, *result));
        const std::optional<bool> met = result->slo ? result->slo->met : std::nullopt;
        row.emplace_back(!met ? "" : *met ? "met" : "missed");
        row.push_back(join(result->flags));
    }
    return table;
}

Table sizes_table(const Cases& cases) {
    Table table{{"latency by size", "size", "samples", "p50", "p99", "p99.9", "max"}, {}};
    table.end_of_numbers = table.headings.size();
    for (const CaseResult* result : cases) {
        for (const SizeLatency& size : result->latency_by_size) {
            table.rows.push_back({result->label, exact_bytes(size.bytes), std::to_string(size.samples)});
            for (const auto time : {size.p50_ns, size.p99_ns, size.p999_ns, size.max_ns}) {
                table.rows.back().push_back(time ? rounded_duration(static_cast<double>(*time)) : "");
            }
        }
    }
    return table;
}

std::string ratio_cell(const Comparison& comparison, bool has_interval) {
    const auto& [median, low, high] = comparison.ratio;
    const std::string verdict =
        comparison.verdict == Verdict::inconclusive ? "?" : name_of(comparison.verdict);
    if (median <= 0 || !has_interval) return times(median) + " " + verdict;
    return fmt::format("{} \u00b1{:.0f}% {}", times(median),
                       100 * std::max(high - median, median - low) / median, verdict);
}

Table ratios_table(const std::vector<CaseResult>& cases, const Comparisons& comparisons) {
    Table table{{"ratio"}, {}};
    for (const Metric& metric : metrics()) table.headings.push_back(metric.heading);
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> rows;
    for (const Comparison* comparison : comparisons) {
        const Metric* metric = find_metric(comparison->metric);
        if (metric == nullptr) continue;
        const auto [row, is_new] =
            rows.try_emplace({comparison->case_index, comparison->baseline_index}, rows.size());
        if (is_new) {
            table.rows.emplace_back(table.headings.size()).front() =
                cases[comparison->case_index].label + " / " + cases[comparison->baseline_index].label;
        }
        table.rows[row->second][1 + static_cast<std::size_t>(metric - metrics().data())] =
            ratio_cell(*comparison, !has_flag(cases[comparison->case_index], "few-rounds"));
    }
    return table;
}

std::vector<std::string> notes_of(const Cases& cases) {
    std::vector<std::string> notes;
    for (const CaseResult* result : cases) {
        if (result->status == Status::ok) continue;
        notes.push_back(fmt::format("{} {}: {}", result->label,
                                    result->status == Status::failed ? "failed" : "was skipped",
                                    result->reason.value_or("")));
    }
    const Workload* workload = find_workload(cases.front()->workload);
    const auto driver = std::ranges::find(cases, "driver", &CaseResult::kind);
    if (workload != nullptr && !workload->touches_driver && driver != cases.end()) {
        notes.push_back(fmt::format(
            "{} does not touch the Driver: {} stands for unpark's scheduler on any of them. Asio's "
            "own is asio-native.",
            workload->name, (*driver)->backend));
    }
    if (cases.front()->workload == "idle")
        notes.emplace_back("One wakeup in each window is the timer that ends it.");
    return notes;
}

std::map<std::size_t, Comparisons> by_group(const std::vector<CaseResult>& cases,
                                            const std::vector<Comparison>& comparisons) {
    std::map<std::size_t, Comparisons> groups;
    for (const Comparison& one : comparisons) groups[cases[one.case_index].group].push_back(&one);
    return groups;
}

std::string with_legend(std::vector<std::string> sentences, bool has_ratios, Style style) {
    if (has_ratios)
        sentences.insert(sentences.begin(),
                         "Ratios are medians, with the wider side of their 95% interval; ? is inconclusive.");
    return format_list(sentences, style);
}

}  // namespace

std::string render(const Report& report, Style style) {
    std::map<std::size_t, Cases> groups;
    for (const CaseResult& result : report.cases) groups[result.group].push_back(&result);
    auto comparisons = by_group(report.cases, report.comparisons);

    std::string text;
    for (const auto& [group, cases] : groups) {
        text += format_heading(cases.front()->group_label, style);
        text += format_table(figures_table(cases), style);
        text += format_table(sizes_table(cases), style);
        text += format_table(ratios_table(report.cases, comparisons[group]), style);
        text += format_list(notes_of(cases), style);
    }
    const std::string summary = with_legend(report.summary, !report.comparisons.empty(), style);
    return summary.empty() ? text : text + format_heading("Summary", style) + summary;
}

std::string render(const Change& change, Style style) {
    std::string text;
    for (const auto& [group, comparisons] : by_group(change.cases, change.comparisons)) {
        text += format_heading(change.cases[comparisons.front()->case_index].group_label, style);
        text += format_table(ratios_table(change.cases, comparisons), style);
    }
    return text + format_heading("Summary", style) +
           with_legend(change.notes, !change.comparisons.empty(), style);
}

}  // namespace harness
