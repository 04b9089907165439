// Mistakes in using the library, each of which throws UsageError.

#include "runtimes/tests/helpers.hpp"

namespace unpark::testing {
namespace {

CONFORMANCE_SUITE(Misuse);

TASK_TEST(Misuse, BlockingInsideATaskIsRefused) {
    EXPECT_THROW(test.runtime().block_on(yield()), UsageError);
    EXPECT_THROW(test.runtime().run(), UsageError);
    EXPECT_THROW(test.runtime().shutdown(), UsageError);
    JoinHandle<int> child = spawn_local(value_after_yield(7));
    EXPECT_THROW(child.get(), UsageError);
    co_await child;
}

TEST_P(Misuse, CallsThatNeedARuntimeAreRefusedWithoutOne) {
    EXPECT_THROW(spawn(yield()), UsageError);
    EXPECT_THROW(spawn_local(yield()), UsageError);
    EXPECT_THROW(Handle::current(), UsageError);
    EXPECT_THROW(runtime().spawn_on(workers(), yield()), UsageError);
    const Handle handle = runtime().handle();
    runtime().shutdown();
    EXPECT_THROW(run(yield()), UsageError);
    rebuild(builder());
    EXPECT_THROW(handle.spawn(yield()), UsageError);
}

TEST_P(Misuse, AwaitingTwiceIsRefused) {
    Task<int> task = value_after_yield(7);
    EXPECT_EQ(run(task), 7);
    EXPECT_THROW(run(task), UsageError);
    JoinHandle<int> handle = runtime().spawn(value_after_yield(7));
    EXPECT_EQ(run(handle), 7);
    EXPECT_THROW(run(handle), UsageError);
}

TEST_P(Misuse, TwoJoinsAtOnceAreRefused) {
    JoinHandle<> handle = runtime().spawn(sleep_until(never));
    EXPECT_THROW(run(when_all(handle, handle)), UsageError);
}

TEST_P(Misuse, AFeatureThatIsOffIsRefused) {
    rebuild(builder().enable_time(false).enable_io(false));
    Connection connection = unix_pair();
    EXPECT_THROW(run(sleep(1ms)), UsageError);
    EXPECT_THROW(run(timeout(1ms, yield())), UsageError);
    EXPECT_THROW(run(connection.near.receive()), UsageError);
    EXPECT_THROW(run(file_status("/")), UsageError);
    EXPECT_THROW(runtime().advance(1s), UsageError);
    EXPECT_EQ(run(value_after_yield(7)), 7);
}

}  // namespace
}  // namespace unpark::testing
