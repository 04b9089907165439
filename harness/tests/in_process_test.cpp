#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "harness/servers/backend.hpp"
#include "harness/workloads/in_process/definition.hpp"
#include "harness/workloads/in_process/on_runtime.hpp"

namespace harness {
namespace {

struct Choice {
    const Workload* workload;
    const Backend* backend;
    Params params;
};

void PrintTo(const Choice& choice, std::ostream* out) {
    std::string name = choice.workload->name + "_" + choice.backend->name;
    std::ranges::replace(name, '-', '_');
    *out << name << "_" << choice.params.threads;
}

/// Every peer, and our runtime on a Driver of each kind: readiness and completion.
std::vector<Choice> every_choice() {
    std::vector<Choice> choices;
    for (const Backend& backend : backends()) {
        if (backend.kind != Backend::Kind::peer && backend.name != "epoll" && backend.name != "uring")
            continue;
        for (const Workload& workload : workloads()) {
            if (workload.kind != Workload::Kind::in_process) continue;
            for (Params params; params.threads <= 2; ++params.threads) {
                if (!backend.unsupported(workload, params)) choices.push_back({&workload, &backend, params});
            }
        }
    }
    return choices;
}

class InProcessWorkload : public testing::TestWithParam<Choice> {};

TEST_P(InProcessWorkload, PassesItsOwnCheckRunAfterRun) {
    const auto& [workload, backend, params] = GetParam();
    if (const auto reason = backend->unavailable()) GTEST_SKIP() << *reason;
    const auto work = backend->in_process(*workload, params);

    Histogram latency;
    const std::uint64_t batch = work->run(1, latency);
    EXPECT_GE(batch, 1);
    const std::uint64_t done = work->run(40, latency);
    EXPECT_EQ(done, definition::groups(40, batch) * batch);
    EXPECT_EQ(latency.count(), workload->name == "wake" || workload->name == "sleep" ? batch + done : 0);
    EXPECT_EQ(work->counts().loop_turns > 0U, backend->kind == Backend::Kind::driver);
}

INSTANTIATE_TEST_SUITE_P(, InProcessWorkload, testing::ValuesIn(every_choice()),
                         testing::PrintToStringParamName());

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
