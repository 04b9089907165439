#include "runtimes/tests/helpers.hpp"

#include <unistd.h>

#include <cstdlib>
#include <random>
#include <thread>

namespace unpark::testing {

Task<int> value_after_yield(int value) {
    co_await yield();
    co_return value;
}

Task<int> throw_after_yield() {
    co_await yield();
    throw std::runtime_error("on purpose");
}

Task<> sleep_for_ever(std::atomic<int>& ended) {
    const CountsExit exit(ended);
    co_await sleep_until(never);
}

Task<> count_start(std::atomic<int>& started) {
    ++started;
    co_return;
}

Task<> start_and_sleep(std::atomic<int>& started, std::atomic<int>& ended) {
    ++started;
    co_await sleep_for_ever(ended);
}

Task<> until(const std::atomic<int>& count, int at_least) {
    while (count < at_least) co_await sleep(100us);
}

Task<> settle() {
    for (int turn = 0; turn < 8; ++turn) co_await yield();
}

Task<> expect_no_spin() {
    const Handle runtime = Handle::current();
    const std::uint64_t before = runtime.counters().loop_turns;
    const Instant began = Clock::now();
    co_await sleep(10ms);
    // `nonblocking` turns after each pause of 100 us, on every worker.
    const std::uint64_t pauses = runtime.backend() == "nonblocking" ? (Clock::now() - began) / 100us : 0;
    EXPECT_LT(runtime.counters().loop_turns - before, 40 + pauses * runtime.workers());
}

Task<std::string> thrown_by(Task<> task) {
    try {
        co_await task;
    } catch (const std::exception& error) {
        co_return error.what();
    }
    co_return "nothing";
}

Task<Connection> connect_pair(std::string address) {
    Listener listener = Listener::bind(address).value();
    Result<Stream> near = co_await Stream::connect(listener.local_address().value());
    Result<Stream> far = co_await listener.accept();
    co_await listener.close();
    co_return Connection{std::move(near.value()), std::move(far.value())};
}

Connection unix_pair() {
    auto [near, far] = Stream::pair().value();
    return {std::move(near), std::move(far)};
}

std::string unix_address() { return "@unpark-test-" + std::to_string(std::random_device()()); }

std::string pattern(std::size_t size, unsigned seed) {
    std::string bytes(size, '\0');
    char* byte = bytes.data();
    for (std::uint32_t state = seed; size > 0; --size) {
        state = state * 1664525U + 1013904223U;
        *byte++ = static_cast<char>(state >> 24U);
    }
    return bytes;
}

std::span<std::byte> bytes_of(std::string& text) { return std::as_writable_bytes(std::span(text)); }

Task<std::string> read_exactly(Stream& stream, std::size_t size) {
    std::string bytes(size, '\0');
    std::size_t filled = 0;
    while (filled < size) {
        const Result<std::size_t> count = co_await stream.read(bytes_of(bytes).subspan(filled));
        if (!count || *count == 0) break;
        filled += *count;
    }
    bytes.resize(filled);
    co_return bytes;
}

Task<std::string> read_to_end(Stream& stream) {
    std::string bytes;
    for (;;) {
        const Result<Chunk> chunk = co_await stream.receive();
        if (!chunk || chunk->empty()) co_return bytes;
        bytes += chunk->text();
    }
}

Task<> send_and_end(Stream& stream, std::string_view bytes) {
    const Transfer sent = co_await stream.write_all(bytes);
    EXPECT_EQ(sent.value(), bytes.size());
    stream.shutdown().value();
}

Task<> echo(Stream stream) {
    for (;;) {
        const Result<Chunk> chunk = co_await stream.receive();
        if (!chunk || chunk->empty()) co_return;
        const Transfer sent = co_await stream.write_all(*chunk);
        if (!sent) co_return;
    }
}

void send_now(const Socket& socket, std::string_view bytes) {
    EXPECT_EQ(::write(socket.native_handle(), bytes.data(), bytes.size()), std::ssize(bytes));
}

Task<> warm_up(Connection& connection) {
    send_now(connection.far, ".");
    const Result<Chunk> chunk = co_await connection.near.receive();
    EXPECT_EQ(chunk.value().text(), ".");
}

void reset(Stream stream) {
    const linger abort{1, 0};
    EXPECT_EQ(::setsockopt(stream.native_handle(), SOL_SOCKET, SO_LINGER, &abort, sizeof abort), 0);
}

TemporaryDirectory::TemporaryDirectory() {
    std::string name = std::filesystem::temp_directory_path() / "unpark-test-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::system_category(), name);
    path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() { std::filesystem::remove_all(path_); }

}  // namespace unpark::testing
