#include "harness/workloads/micro.hpp"

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <exception>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "harness/plan/exit_status.hpp"
#include "harness/servers/backend.hpp"
#include "harness/workloads/in_process/definition.hpp"
#include "harness/workloads/workload.hpp"

namespace harness {
namespace {

constexpr std::array<std::size_t, 2> thread_counts{1, 2};

struct Case {
    const Workload* workload = nullptr;
    const Backend* backend = nullptr;
    Params params;
};

/// Every back end that can run the workload. One Driver stands for all where the workload touches none; it is
/// not `asio`, which would read as Asio's own scheduler.
std::vector<const Backend*> backends_for(const Workload& workload, const Params& params) {
    std::vector<const Backend*> chosen;
    for (const Backend& backend : backends()) {
        const bool repeats = backend.kind == Backend::Kind::driver && !workload.touches_driver;
        if (repeats && backend.name != "epoll") continue;
        if (backend.in_process && !backend.unsupported(workload, params)) chosen.push_back(&backend);
    }
    return chosen;
}

std::vector<Case> all_cases() {
    std::vector<Case> cases;
    for (const Workload& workload : workloads()) {
        if (workload.kind != Workload::Kind::in_process) continue;
        for (const std::size_t threads : thread_counts) {
            Params params = workload.defaults;
            params.threads = threads;
            for (const Backend* backend : backends_for(workload, params)) {
                cases.push_back({&workload, backend, params});
            }
        }
    }
    return cases;
}

/// Google Benchmark calls a case several times while it looks for an iteration count. The set-up is kept from
/// one call to the next, and only for the current case.
class Bench {
public:
    void run(benchmark::State& state, const Case& chosen) {
        if (const auto reason = chosen.backend->unavailable()) {
            state.SkipWithError(("skipped: " + *reason).c_str());
            return;
        }
        try {
            if (&chosen != case_) prepare(chosen);
            measure(state);
        } catch (const std::exception& error) {
            failed_ = true;
            case_ = nullptr;
            state.SkipWithError(error.what());
        }
    }

    [[nodiscard]] bool failed() const { return failed_; }

private:
    void prepare(const Case& chosen) {
        workload_.reset();
        workload_ = chosen.backend->in_process(*chosen.workload, chosen.params);
        Histogram unused;
        least_operations_ = workload_->run(1, unused);
        case_ = &chosen;
    }

    /// One iteration is one operation, and a workload does only whole batches of them.
    void measure(benchmark::State& state) {
        const auto wanted = static_cast<std::uint64_t>(state.max_iterations);
        const std::uint64_t operations = definition::groups(wanted, least_operations_) * least_operations_;
        Histogram latency;
        while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(operations))) {
            definition::check_equal("the operations done", workload_->run(operations, latency), operations);
        }
        state.SetItemsProcessed(state.iterations());
        if (const auto median = latency.quantile(0.5)) {
            state.counters["latency_p50_ns"] = static_cast<double>(*median);
        }
        if (workload_->is_own_program()) state.SetLabel("CPU time not counted: it runs in another process");
    }

    const Case* case_ = nullptr;
    std::unique_ptr<InProcess> workload_;
    std::uint64_t least_operations_ = 1;
    bool failed_ = false;
};

}  // namespace

int run_micro(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return exit_status::bad_input;

    const std::vector<Case> cases = all_cases();
    Bench bench;
    for (const Case& chosen : cases) {
        const std::string name = fmt::format("{}/{}/threads:{}", chosen.workload->name, chosen.backend->name,
                                             chosen.params.threads);
        benchmark::RegisterBenchmark(name.c_str(), [&](benchmark::State& state) { bench.run(state, chosen); })
            ->MeasureProcessCPUTime()
            ->UseRealTime();
    }
    const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
    benchmark::ClearRegisteredBenchmarks();
    benchmark::Shutdown();
    if (matched == 0) return exit_status::bad_input;
    return bench.failed() ? exit_status::failed : exit_status::done;
}

}  // namespace harness
