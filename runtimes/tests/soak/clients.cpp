#include "runtimes/tests/soak/clients.hpp"

#include <algorithm>
#include <random>
#include <stdexcept>
#include <string>

#include "unpark/unpark.hpp"

namespace unpark::soak {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_action = 30s;
constexpr std::size_t stalled_bytes = std::size_t{512} * 1024;

class Client {
public:
    Client(const Address& server, unsigned seed, Tally& tally)
        : server_(server), random_(seed), tally_(tally) {}

    Task<> run(Instant end) {
        for (;;) {
            co_await sleep(below(1'000'000) * 1us);
            if (now() >= end) co_return;
            const Result<> done = co_await timeout(longest_action, act());
            if (!done) throw std::runtime_error("a connection hangs");
        }
    }

private:
    std::size_t below(std::size_t bound) { return random_() % bound; }

    Task<> act() {
        if (stream_.native_handle() < 0) return connect();
        const std::size_t roll = below(1000);
        if (roll < 2) return stall();
        if (roll < 20) return reset();
        if (roll < 25) return half_close();
        return exchange(roll < 300);
    }

    Task<> connect() {
        Result<Stream> stream = co_await Stream::connect(server_);
        stream_ = std::move(stream.value());
        stream_.set_option(SOL_SOCKET, SO_SNDBUF, 65536).value();  // So that a stall blocks both writers.
    }

    std::string make_request(std::size_t size) {
        std::string bytes(size, '\0');
        std::ranges::generate(bytes, [this] { return static_cast<char>(random_() >> 8U); });
        return bytes;
    }

    Task<> send(std::string_view bytes) {
        const Transfer sent = co_await stream_.write_all(bytes);
        sent.value();
    }

    /// When `impatient`, each read races with a timeout that grows from nothing.
    Task<> expect(std::string_view bytes, Duration delay = {}, bool impatient = false) {
        if (delay != Duration()) co_await sleep(delay);
        for (Duration limit = impatient ? 1us : longest_action; !bytes.empty();) {
            const Result<Chunk> chunk = co_await timeout(limit, stream_.receive());
            if (chunk.error() == std::errc::timed_out) {
                ++tally_.cancelled_reads;
                limit *= 8;
                continue;
            }
            if (chunk.value().empty()) throw std::runtime_error("a reply ended early");
            if (!bytes.starts_with(chunk->text())) throw std::runtime_error("a reply has a wrong byte");
            bytes.remove_prefix(chunk->size());
            tally_.bytes += chunk->size();
        }
    }

    Task<> exchange(bool impatient) {
        const std::string request = make_request(1 + below(2000));
        co_await send(request);
        co_await expect(request, {}, impatient);
        ++tally_.exchanges;
    }

    Task<> stall() {
        const std::string request = make_request(stalled_bytes);
        co_await when_all(send(request), expect(request, 500ms));
        ++tally_.stalls;
    }

    /// In the middle of a transfer, which is cancelled first.
    Task<> reset() {
        const std::string request = make_request(1 + below(100'000));
        co_await race(when_all(stream_.write_all(request), stream_.receive()), sleep(below(200) * 1us));
        const linger abort{1, 0};
        ::setsockopt(stream_.native_handle(), SOL_SOCKET, SO_LINGER, &abort, sizeof abort);
        stream_ = {};
        ++tally_.resets;
    }

    Task<> half_close() {
        const std::string request = make_request(1 + below(2000));
        co_await send(request);
        stream_.shutdown().value();
        co_await expect(request);
        const Result<Chunk> end = co_await stream_.receive();
        if (!end.value().empty()) throw std::runtime_error("a reply has bytes too many");
        co_await stream_.close();
        ++tally_.half_closes;
    }

    Address server_;
    std::minstd_rand random_;
    Tally& tally_;
    Stream stream_;
};

}  // namespace

Task<> run_client(Address server, unsigned seed, Instant end, Tally& tally) {
    Client client(server, seed, tally);
    co_await client.run(end);
}

}  // namespace unpark::soak
