#pragma once

// What the in-process workloads are, apart from any runtime: their sizes, inputs and checks. Our
// implementations and the peers' share them, so all do the same work. Every check throws std::runtime_error.

#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <thread>

#include "harness/measure/random.hpp"
#include "harness/servers/descriptor.hpp"

namespace harness::definition {

using Clock = std::chrono::steady_clock;

inline constexpr std::uint64_t input_seed = 1;

/// How many groups of `size` cover `operations`; at least one.
constexpr std::uint64_t groups(std::uint64_t operations, std::uint64_t size) {
    return operations == 0 ? 1 : (operations - 1) / size + 1;
}

/// Throws unless `actual` is `expected`. `what` names the quantity.
void check_equal(std::string_view what, std::uint64_t actual, std::uint64_t expected);

/// Throws unless `sum` is 0 + 1 + ... + (count - 1).
void check_sum(std::uint64_t sum, std::uint64_t count);

// spawn: a batch of tasks is spawned, then each is joined. Task i of a batch returns i: check_sum().
inline constexpr std::uint64_t spawn_batch = 1000;

// yield: every task yields groups(operations, yield_tasks) times, between enter() and leave().
inline constexpr std::uint64_t yield_tasks = 200;

class YieldTally {
public:
    void enter();
    void leave(std::uint64_t yields);
    /// Every yield was made and, on one thread, where nothing else can explain it, the tasks overlapped.
    void check(std::uint64_t yields_per_task, std::size_t threads) const;

private:
    std::atomic<std::uint64_t> running_ = 0;
    std::atomic<std::uint64_t> yields_ = 0;
    std::atomic<bool> overlapped_ = false;
};

// channel: one task sends a number, from zero; another sends it back plus one, and that is sent next. After
// n round trips it is n: check_equal().
inline constexpr std::size_t channel_capacity = 1;

// fork-join: a task covers a range of leaves. A leaf returns its number; any other task forks a child for
// each tenth of its range and adds up their results: check_sum(result, tree_leaves). A run is whole trees.
inline constexpr std::uint64_t tree_width = 10;
inline constexpr std::uint64_t tree_leaves = 1'000'000;
inline constexpr std::uint64_t tree_tasks = (tree_leaves * tree_width - 1) / (tree_width - 1);

/// wake: a plain thread that calls `wake` once for each request(). The task calls request(), waits for the
/// wake and records acknowledge(). The thread sleeps in between, which gives the runtime time to park.
class WakingThread {
public:
    explicit WakingThread(std::function<void()> wake);
    WakingThread(const WakingThread&) = delete;
    WakingThread& operator=(const WakingThread&) = delete;
    ~WakingThread();

    void request();
    /// The time since `wake` was called. Throws if the task ran without it.
    Clock::duration acknowledge();

private:
    sem_t requests_{};  ///< Not std::counting_semaphore, which spins before it sleeps.
    std::atomic<Clock::time_point> woken_at_{};
    std::atomic<bool> stopping_ = false;
    std::thread thread_;
};

// timer-reset: set-up arms every timer with TimerMoves::delay(). A run reads the clock once, and moves
// timer index() to that time plus delay(), over and over. Then it moves timer 0 to the present, waits until
// that one has fired, and arms it again. No other may fire: check_equal("timers fired", fired, 1).
inline constexpr std::uint32_t timer_count = 100'000;

class TimerMoves {
public:
    std::uint32_t index() { return random_.below(timer_count); }
    std::chrono::milliseconds delay() { return nearest + std::chrono::milliseconds(random_.below(span_ms)); }

private:
    static constexpr std::chrono::milliseconds nearest{10'000};
    static constexpr std::uint32_t span_ms = 50'000;
    Random random_{input_seed};
};

// sleep: one task sleeps until sleep_time from now, and records lateness(), over and over.
inline constexpr std::chrono::microseconds sleep_time{250};

/// How long ago `deadline` passed. Throws if it has not.
Clock::duration lateness(Clock::time_point deadline);

/// pool: one job at a time. Job i returns pool_job(i, the thread that submitted it): check_sum().
/// A job that ran on the submitting thread spoils the sum.
inline std::uint64_t pool_job(std::uint64_t number, std::thread::id submitter) {
    return std::this_thread::get_id() == submitter ? number + 1 : number;
}

// file: each of file_readers reads groups(operations, file_readers) blocks, one after another, at offsets
// from one Random(input_seed + reader) that lasts from run to run.
inline constexpr std::size_t file_readers = 32;
inline constexpr std::size_t file_block_bytes = 4096;
inline constexpr std::uint32_t file_blocks = 16'384;

/// 64 MiB in the page cache, already unlinked. Each block begins and ends with its offset plus one, as 64
/// bits in the machine's order. It is made in $TMPDIR, else in /var/tmp, which unlike /tmp is seldom a tmpfs.
class TestFile {
public:
    TestFile();

    [[nodiscard]] int descriptor() const { return descriptor_.get(); }
    /// Opens the file again, in this process or in a child.
    [[nodiscard]] std::string path() const;

    static std::uint64_t random_offset(Random& random) {
        return random.below(file_blocks) * file_block_bytes;
    }
    /// `block` holds what the read at `offset` returned.
    static void check(std::span<const std::byte> block, std::uint64_t offset);

private:
    Descriptor descriptor_;
};

// idle: while a task waits to accept on a loopback port that nobody connects to, a run is a single
// sleep of idle_length(), checked by lateness(). Any wakeup but its end is waste.
inline constexpr std::chrono::milliseconds idle_time{1};

constexpr Clock::duration idle_length(std::uint64_t operations) {
    return idle_time * static_cast<std::int64_t>(operations);
}

}  // namespace harness::definition
