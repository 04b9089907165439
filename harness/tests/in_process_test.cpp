#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "harness/servers/backend.hpp"
#include "harness/workloads/in_process/definition.hpp"
#include "harness/workloads/in_process/on_runtime.hpp"

namespace harness {
namespace {

std::vector<std::string> in_process_names() {
    std::vector<std::string> names;
    for (const Workload& workload : workloads()) {
        if (workload.kind == Workload::Kind::in_process) names.push_back(workload.name);
    }
    return names;
}

using Choice = std::tuple<std::string, std::string, std::size_t>;

std::string name_of(const testing::TestParamInfo<Choice>& info) {
    const auto& [workload, driver, threads] = info.param;
    std::string name = workload + "_" + driver + "_" + std::to_string(threads);
    std::ranges::replace(name, '-', '_');
    return name;
}

class OnRuntime : public testing::TestWithParam<Choice> {};

TEST_P(OnRuntime, PassesItsOwnCheckRunAfterRun) {
    const auto& [name, driver, threads] = GetParam();
    const Workload& workload = *find_workload(name);
    if (const auto reason = find_backend(driver)->unavailable()) GTEST_SKIP() << *reason;
    Params params;
    params.threads = threads;
    const auto work = make_runtime_workload(driver, workload, params);

    Histogram latency;
    const std::uint64_t batch = work->run(1, latency);
    EXPECT_GE(batch, 1);
    const std::uint64_t done = work->run(40, latency);
    EXPECT_EQ(done, definition::groups(40, batch) * batch);
    EXPECT_EQ(latency.count(), name == "wake" || name == "sleep" ? batch + done : 0);
    EXPECT_GT(work->counts().loop_turns.value(), 0);
}

INSTANTIATE_TEST_SUITE_P(, OnRuntime,
                         testing::Combine(testing::ValuesIn(in_process_names()),
                                          testing::Values("epoll", "uring"), testing::Values(1, 2)),
                         name_of);

TEST(InProcess, AnIdleRuntimeTurnsNoMoreForALongerRun) {
    const auto work = make_runtime_workload("epoll", *find_workload("idle"), {});
    Histogram latency;
    const std::uint64_t before = work->counts().loop_turns.value();
    work->run(100, latency);
    EXPECT_LT(work->counts().loop_turns.value() - before, 10);
}

TEST(InProcess, RefusesWhatItCannotRun) {
    using testing::HasSubstr;
    using testing::ThrowsMessage;
    EXPECT_THAT([] { make_runtime_workload("epoll", *find_workload("echo"), {}); },
                ThrowsMessage<std::invalid_argument>(HasSubstr("echo")));
    EXPECT_THAT([] { make_runtime_workload("kqueue", *find_workload("spawn"), {}); },
                ThrowsMessage<std::runtime_error>(HasSubstr("kqueue")));
}

}  // namespace
}  // namespace harness
