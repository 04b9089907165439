#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "harness/workloads/builder.hpp"

/// The in-process workloads on our runtime. definition.hpp says what each one is.
namespace harness::on_runtime {

/// Runs a workload's tasks. `Work` has `Task<std::uint64_t> run(operations, latency)`, which is
/// InProcess::run() as a task, and may have `Task<> set_up()`.
template <class Work>
class Hosted final : public InProcess {
public:
    explicit Hosted(unpark::Runtime runtime) : runtime_(std::move(runtime)) {
        if constexpr (requires { work_.set_up(); }) runtime_.block_on(work_.set_up());
    }

    std::uint64_t run(std::uint64_t operations, Histogram& latency) override {
        return runtime_.block_on(work_.run(operations, latency));
    }

    [[nodiscard]] LoopCounts counts() const override { return counts_of(runtime_); }

private:
    Work work_;
    unpark::Runtime runtime_;  ///< Shuts down first: its tasks borrow from `work_`.
};

template <class Work>
std::unique_ptr<InProcess> host(unpark::Runtime runtime) {
    return std::make_unique<Hosted<Work>>(std::move(runtime));
}

using Make = std::unique_ptr<InProcess>(unpark::Runtime);
Make make_spawn, make_yield, make_channel, make_fork_join;  // scheduling.cpp
Make make_wake, make_timer_reset, make_sleep, make_idle;    // waiting.cpp
Make make_pool, make_file;                                  // offloading.cpp

}  // namespace harness::on_runtime
