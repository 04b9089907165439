#pragma once

// What the runtime's tests share. A suite that is to run on every back end reads:
//
//     CONFORMANCE_SUITE(Sleeping);
//     TASK_TEST(Sleeping, Ends) { co_await sleep(1ms); }
//     TEST_P(Sleeping, FromOutside) { runtime().spawn(...); }

#include <gtest/gtest.h>

#include <cstddef>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "unpark/runtime.hpp"

namespace unpark::testing {

using namespace std::chrono_literals;

struct Backend {
    std::string name;
    DriverFactory make;
};

/// Each test program defines this once: the built-in back ends, or a Driver of your own.
std::vector<Backend> backends_under_test();

/// One way to build a runtime. Its name ends the names of its tests: `epoll_1`, `epoll_2`, `epoll_tiny`.
struct Setting {
    std::string name;
    Backend backend;
    std::size_t workers = 1;  ///< One is a `current_thread` runtime.
    Limits limits;
};

/// Each back end with one worker, with two, and with two and tiny limits.
std::vector<Setting> settings(std::size_t fewest_workers = 1);
void PrintTo(const Setting& setting, std::ostream* out);

/// Fails a test that leaves a descriptor or a heap block behind, which takes in frames and operations, or in
/// which a task threw and nobody joined it.
class LeakCheckedTest : public ::testing::Test {
protected:
    void SetUp() override;
    void TearDown() override;

private:
    std::size_t descriptors_ = 0;
    std::optional<std::int64_t> heap_blocks_;
};

/// Skips, with the reason, where the back end cannot run.
class RuntimeTest : public LeakCheckedTest, public ::testing::WithParamInterface<Setting> {
public:
    [[nodiscard]] static const std::string& backend() { return GetParam().backend.name; }
    [[nodiscard]] static std::size_t workers() { return GetParam().workers; }
    /// For the test's setting.
    [[nodiscard]] static Builder builder();

    /// Built at the first call, and destroyed after the test.
    Runtime& runtime();
    /// Replaces the runtime with one that has other options.
    Runtime& rebuild(const Builder& options);

    template <Awaitable A>
    Output<A> run(A&& awaitable) {
        return runtime().block_on(std::forward<A>(awaitable));
    }

protected:
    void SetUp() override;
    void TearDown() override;

private:
    std::optional<Runtime> runtime_;
};

std::size_t open_descriptors();

}  // namespace unpark::testing

/// Declares a suite whose tests run once for each setting.
#define CONFORMANCE_SUITE(Suite)                                                           \
    using Suite = ::unpark::testing::RuntimeTest; /* NOLINT(bugprone-macro-parentheses) */ \
    INSTANTIATE_TEST_SUITE_P(, Suite, ::testing::ValuesIn(::unpark::testing::settings()),  \
                             ::testing::PrintToStringParamName())

/// A test whose body is a coroutine, in which `test` is the fixture. ASSERT_* cannot return from a
/// coroutine: use EXPECT_*, and value() where going on makes no sense.
#define TASK_TEST(Suite, Name)                                          \
    ::unpark::Task<> Suite##Name(::unpark::testing::RuntimeTest& test); \
    TEST_P(Suite, Name) { run(Suite##Name(*this)); }                    \
    ::unpark::Task<> Suite##Name([[maybe_unused]] ::unpark::testing::RuntimeTest& test)
