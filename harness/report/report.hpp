#pragma once

// A report in memory. results/report.schema.json describes each member.

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/measure/round.hpp"
#include "harness/measure/statistics.hpp"
#include "harness/plan/names.hpp"
#include "harness/plan/suite.hpp"
#include "harness/report/environment.hpp"

namespace harness {

/// Where the two sides ran.
struct Placement {
    std::vector<int> server_cpus;
    std::vector<int> client_cpus;
    std::optional<std::string> generator;
    bool shared_cpus = false;
    bool throttled = false;
};

/// A percentile of all rounds together.
struct CurvePoint {
    double percentile = 0;
    std::uint64_t latency_ns = 0;
};

/// The latency of one size of a mix, over all rounds together.
struct SizeLatency {
    std::uint64_t bytes = 0;
    std::uint64_t samples = 0;
    std::optional<std::uint64_t> p50_ns;
    std::optional<std::uint64_t> p99_ns;
    std::optional<std::uint64_t> p999_ns;
    std::optional<std::uint64_t> max_ns;
};

/// `met` is for a fixed rate, and `at_least` for a search.
struct SloResult {
    double percentile = 0;
    std::chrono::nanoseconds limit{};
    std::optional<bool> met;
    bool at_least = false;
};

enum class Status : std::uint8_t { ok, skipped, failed };

/// A case's rounds, and what follows from them.
struct CaseResult {
    std::string workload;
    std::string backend;
    std::string label;
    std::string kind;
    std::size_t group = 0;
    std::string group_label;
    Values params;
    Status status = Status::ok;
    std::optional<std::string> reason;
    std::vector<std::string> flags;
    std::map<std::string, std::optional<Estimate>> metrics;
    std::optional<std::string> syscall_source;
    std::vector<CurvePoint> latency_curve;
    std::vector<SizeLatency> latency_by_size;
    std::optional<SloResult> slo;
    Placement placement;
    std::vector<Round> rounds;
    std::optional<Round> counting_pass;
    std::optional<std::uint64_t> anonymous_bytes_without_idle;

    /// Empty where it is unknown.
    [[nodiscard]] std::optional<Estimate> metric(const std::string& name) const {
        const auto found = metrics.find(name);
        return found == metrics.end() ? std::nullopt : found->second;
    }
    [[nodiscard]] std::string title() const { return label + " on " + group_label; }
};

enum class Verdict : std::uint8_t { better, worse, same, inconclusive };

/// One metric of a case, over the same of a baseline.
struct Comparison {
    std::string workload;
    Values params;
    std::string backend;
    std::string baseline;
    std::size_t case_index = 0;
    std::size_t baseline_index = 0;
    std::string metric;
    Estimate ratio;
    Verdict verdict = Verdict::inconclusive;
    std::optional<std::string> reason;
};

/// What `--fail-if-slower` found.
struct GateResult {
    enum class Outcome : std::uint8_t { passed, tripped, undecided };

    double limit = 0;
    Outcome outcome = Outcome::passed;
    std::vector<std::string> findings;
};

struct Report {
    std::string started;
    std::chrono::nanoseconds elapsed{};
    bool partial = false;
    std::vector<std::string> summary;
    std::map<std::string, std::string> flags;
    std::optional<GateResult> gate;
    Environment environment;
    Suite suite;
    std::vector<CaseResult> cases;
    std::vector<Comparison> comparisons;
};

inline Names names_of(Status /*unused*/) { return {"ok", "skipped", "failed"}; }
inline Names names_of(Verdict /*unused*/) { return {"better", "worse", "same", "inconclusive"}; }
inline Names names_of(GateResult::Outcome /*unused*/) { return {"passed", "tripped", "undecided"}; }

}  // namespace harness
