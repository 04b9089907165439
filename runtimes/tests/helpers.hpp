#pragma once

// Small pieces that tests of many features are built from.

#include <atomic>
#include <filesystem>
#include <string>
#include <string_view>

#include "runtimes/tests/fixture.hpp"
#include "unpark/unpark.hpp"

namespace unpark::testing {

Task<int> value_after_yield(int value);
Task<int> throw_after_yield();
/// Sleeps until it is cancelled, and adds one to `ended` as its frame goes.
Task<> sleep_for_ever(std::atomic<int>& ended);
Task<> count_start(std::atomic<int>& started);
Task<> start_and_sleep(std::atomic<int>& started, std::atomic<int>& ended);
/// Waits for another thread, by the real clock.
Task<> until(const std::atomic<int>& count, int at_least = 1);
/// Lets tasks on this worker, and its Driver, get as far as they can.
Task<> settle();
/// Fails if the loop goes on turning while this task sleeps.
Task<> expect_no_spin();

/// The message of what `task` throws, or "nothing".
Task<std::string> thrown_by(Task<> task);
template <class T>
Task<> ignore_value(Task<T> task) {
    static_cast<void>(co_await task);
}
template <class T>
Task<std::string> thrown_by(Task<T> task) {
    return thrown_by(ignore_value(std::move(task)));
}
inline constexpr std::string_view cancelled = "the task was cancelled";

struct CountsExit {
    explicit CountsExit(std::atomic<int>& exits) : count(exits) {}
    CountsExit(const CountsExit&) = delete;
    ~CountsExit() { ++count; }
    std::atomic<int>& count;
};

struct Connection {
    Stream near;
    Stream far;
};

/// Over TCP, this pins the calling task and binds `near` to its worker.
Task<Connection> connect_pair(std::string address = "127.0.0.1:0");
Connection unix_pair();
/// An abstract address that nothing else uses.
std::string unix_address();

/// Bytes in which a gap, a repeat or a swap shows.
std::string pattern(std::size_t size, unsigned seed = 0);
std::span<std::byte> bytes_of(std::string& text);
/// Each stops early at an error or at the end of the stream.
Task<std::string> read_exactly(Stream& stream, std::size_t size);
Task<std::string> read_to_end(Stream& stream);
/// Writes everything, then shuts down the writing side.
Task<> send_and_end(Stream& stream, std::string_view bytes);
Task<> echo(Stream stream);
/// Behind the runtime's back, so that the loop does not turn.
void send_now(const Socket& socket, std::string_view bytes);
/// Passes one byte from `far` to `near`. `uring` uses multishot only from the second receive on.
Task<> warm_up(Connection& connection);
/// Closes with a reset.
void reset(Stream stream);

class TemporaryDirectory {
public:
    TemporaryDirectory();
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();
    std::string operator/(std::string_view name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

}  // namespace unpark::testing
