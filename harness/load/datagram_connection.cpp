#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <string>

#include "harness/load/connection.hpp"
#include "harness/load/datagram_exchange.hpp"

namespace harness::load {
namespace {

/// So that a full pipeline of replies is not lost at our own end. The kernel lowers it to net.core.rmem_max.
constexpr int receive_queue_bytes = 4 << 20;

[[noreturn]] void fail(std::string_view what, unpark::Error error) {
    throw std::runtime_error(fmt::format("cannot {} a datagram: {}", what, error.message()));
}

class DatagramConnection final : public Connection {
public:
    DatagramConnection(Surroundings& surroundings, std::size_t number)
        : around_(surroundings), number_(number) {}

    unpark::Task<> open() override {
        socket_ = around_.target.connect_udp();
        socket_.set_option(SOL_SOCKET, SO_RCVBUF, receive_queue_bytes).value();
        around_.tasks->spawn(read());
        co_return;
    }

    void send(const Request& request) override {
        exchange_.add(request);
        if (!std::exchange(writing_, true)) around_.tasks->spawn(write());
    }

    [[nodiscard]] std::size_t in_flight() const override { return exchange_.in_flight(); }

    void expire(Clock::time_point overdue, Clock::time_point lost) override {
        const std::size_t before = exchange_.in_flight();
        exchange_.stop_awaiting(overdue);
        while (const auto request = exchange_.take_lost(lost)) around_.outcomes.lost(*request);
        if (exchange_.in_flight() < before) around_.outcomes.overdue(number_, Clock::now());
    }

private:
    unpark::Task<> write() {
        for (;;) {
            ++around_.activity;
            const std::string_view datagram = exchange_.next_datagram(Clock::now());
            if (datagram.empty()) break;
            const auto sent = co_await socket_.send(std::as_bytes(std::span(datagram)));
            if (!sent && !unpark::is_cancelled()) fail("send", sent.error());
        }
        writing_ = false;
    }

    unpark::Task<> read() {
        // With a byte to spare, a reply that is too long cannot be cut to a right one.
        std::string buffer(std::ranges::max(around_.params.size, {}, &WeightedSize::bytes).bytes + 1, '\0');
        for (;;) {
            const auto datagram = co_await socket_.receive(std::as_writable_bytes(std::span(buffer)));
            ++around_.activity;
            if (unpark::is_cancelled()) co_return;
            if (!datagram) fail("receive", datagram.error());
            const Request request = exchange_.take(std::string_view(buffer).substr(0, datagram->size));
            around_.outcomes.answered(number_, request, Clock::now());
        }
    }

    Surroundings& around_;
    std::size_t number_;
    DatagramExchange exchange_;
    unpark::UdpSocket socket_;
    bool writing_ = false;
};

}  // namespace

std::unique_ptr<Connection> make_datagram_connection(Surroundings& surroundings, std::size_t number) {
    return std::make_unique<DatagramConnection>(surroundings, number);
}

}  // namespace harness::load
