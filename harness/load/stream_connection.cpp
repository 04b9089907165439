#include <fmt/format.h>
#include <sys/socket.h>

#include <stdexcept>

#include "harness/load/connection.hpp"
#include "harness/load/stream_exchange.hpp"

namespace harness::load {
namespace {

/// A reset leaves no port in TIME_WAIT, where `churn` would use them all up within a second.
void reset_on_close(const unpark::Stream& stream) {
    const linger no_linger{.l_onoff = 1, .l_linger = 0};
    stream.set_option(SOL_SOCKET, SO_LINGER, std::as_bytes(std::span(&no_linger, 1))).value();
}

/// The reader meets these too, and knows whether they are a fault.
bool means_closed(unpark::Error error) {
    return error == std::errc::broken_pipe || error == std::errc::connection_reset ||
           error == std::errc::operation_canceled || error == unpark::Errc::closed;
}

/// A reading task lasts as long as the socket, and a writing task as long as there is something to write.
class StreamConnection final : public Connection {
public:
    StreamConnection(Surroundings& surroundings, std::size_t number)
        : around_(surroundings),
          number_(number),
          exchange_(surroundings.protocol, surroundings.params.pipeline, surroundings.site) {}

    unpark::Task<> open() override {
        if (!around_.churn) co_await connect();
    }

    void send(const Request& request) override {
        exchange_.add(request);
        proceed();
    }

    [[nodiscard]] std::size_t in_flight() const override { return exchange_.in_flight(); }

private:
    enum class State : std::uint8_t { closed, connecting, open, closing };

    /// Starts the task, if any, that the requests in flight are waiting for.
    void proceed() {
        if (writing_ || exchange_.in_flight() == 0) return;
        if (state_ == State::open) {
            writing_ = true;
            around_.tasks->spawn(write());
        } else if (state_ == State::closed) {
            state_ = State::connecting;
            around_.tasks->spawn(connect());
        }
    }

    unpark::Task<> connect() {
        ++around_.activity;
        stream_ = co_await around_.target.connect();
        ++around_.activity;
        if (around_.churn) reset_on_close(stream_);
        exchange_.restart();
        state_ = State::open;
        around_.tasks->spawn(read());
        proceed();
    }

    unpark::Task<> write() {
        while (state_ == State::open) {
            ++around_.activity;
            const StreamExchange::Pieces pieces = exchange_.next_write();
            if (pieces.empty()) break;
            unpark::Transfer written;
            if (pieces.size() == 1) {
                written = co_await stream_.write_all(pieces.front());
            } else {
                written = co_await stream_.write_vectored(pieces);
            }
            if (written) continue;
            if (means_closed(written.error)) break;
            throw std::runtime_error(fmt::format("cannot send a request: {}", written.error.message()));
        }
        writing_ = false;
        if (state_ == State::closed) proceed();
    }

    unpark::Task<> read() {
        while (state_ == State::open) {
            const auto chunk = co_await stream_.receive();
            ++around_.activity;
            if (unpark::is_cancelled()) co_return;
            if (chunk && !chunk->empty()) {
                take(chunk->text());
            } else {
                take_end(chunk.error());
            }
        }
        [[maybe_unused]] const auto closed = co_await stream_.close();
        ++around_.activity;
        state_ = State::closed;
        proceed();
    }

    void take(std::string_view bytes) {
        const Clock::time_point now = Clock::now();
        while (!bytes.empty()) {
            const auto reply = exchange_.take(bytes);
            if (!reply) continue;
            if (reply->last || around_.churn) state_ = State::closing;
            around_.outcomes.answered(number_, reply->request, now);
        }
    }

    void take_end(unpark::Error error) {
        state_ = State::closing;
        if (const auto reply = error ? std::nullopt : exchange_.take_end()) {
            around_.outcomes.answered(number_, reply->request, Clock::now());
            return;
        }
        // HTTP lets a server close a connection that is not in use.
        if (around_.protocol == Protocol::foreign_http && exchange_.in_flight() == 0) return;
        throw std::runtime_error(fmt::format("the server closed a connection{}, with {} unanswered",
                                             error ? fmt::format(" ({})", error.message()) : "",
                                             exchange_.in_flight()));
    }

    Surroundings& around_;
    std::size_t number_;
    StreamExchange exchange_;
    unpark::Stream stream_;
    State state_ = State::closed;
    bool writing_ = false;
};

}  // namespace

std::unique_ptr<Connection> make_stream_connection(Surroundings& surroundings, std::size_t number) {
    return std::make_unique<StreamConnection>(surroundings, number);
}

}  // namespace harness::load
