#include "runtimes/tests/fixture.hpp"

#include <filesystem>

#include "runtimes/tests/heap.hpp"

namespace unpark::testing {
namespace {

constexpr Limits tiny_limits{.ring_entries = 8, .ring_buffers = 2, .run_queue = 4};

void fail_for_unjoined(const std::exception_ptr& exception) {
    EXPECT_NO_THROW(std::rethrow_exception(exception)) << "in a task that nobody joined";
}

/// Errors that are the machine's doing. Any other is a fault of the Driver.
bool is_unavailable(const Error& error) {
    return error == Errc::built_without_uring || error == Errc::uring_denied ||
           error == Errc::uring_missing || error == Errc::uring_too_old;
}

}  // namespace

std::vector<Setting> settings(std::size_t fewest_workers) {
    std::vector<Setting> all;
    for (const Backend& backend : backends_under_test()) {
        if (fewest_workers == 1) all.push_back({backend.name + "_1", backend, 1, {}});
        all.push_back({backend.name + "_2", backend, 2, {}});
        all.push_back({backend.name + "_tiny", backend, 2, tiny_limits});
    }
    return all;
}

void PrintTo(const Setting& setting, std::ostream* out) { *out << setting.name; }

std::size_t open_descriptors() {
    return static_cast<std::size_t>(std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}));
}

void LeakCheckedTest::SetUp() {
    set_unjoined_handler(fail_for_unjoined);
    {
        SCOPED_TRACE("GoogleTest keeps what it allocates for a thread's first trace");
    }
    descriptors_ = open_descriptors();
    heap_blocks_ = live_heap_blocks();
}

void LeakCheckedTest::TearDown() {
    const std::optional<std::int64_t> heap_blocks = live_heap_blocks();
    // The record of a skip or a failure is on the heap.
    if (!IsSkipped() && !HasFailure()) {
        EXPECT_EQ(heap_blocks, heap_blocks_) << "memory was left behind";
    }
    EXPECT_EQ(open_descriptors(), descriptors_) << "descriptors were left open";
}

Builder RuntimeTest::builder() {
    const Setting& setting = GetParam();
    Builder options = setting.workers == 1 ? Builder::current_thread() : Builder::multi_thread();
    return options.workers(setting.workers).driver(backend(), setting.backend.make).limits(setting.limits);
}

Runtime& RuntimeTest::runtime() { return runtime_ ? *runtime_ : rebuild(builder()); }

Runtime& RuntimeTest::rebuild(const Builder& options) {
    runtime_.reset();
    return runtime_.emplace(options.build().value());
}

void RuntimeTest::SetUp() {
    const Error error = GetParam().backend.make(GetParam().limits).error();
    LeakCheckedTest::SetUp();
    if (is_unavailable(error)) GTEST_SKIP() << error.message();
    ASSERT_FALSE(error) << error.message();
}

void RuntimeTest::TearDown() {
    runtime_.reset();
    LeakCheckedTest::TearDown();
}

}  // namespace unpark::testing
