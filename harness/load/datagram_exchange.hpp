#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string_view>

#include "harness/load/request.hpp"

namespace harness::load {

/// The `echo` requests of one UDP socket, without I/O. Replies may come in any order or never, so each is
/// matched by its content. A request that is overdue stops holding a place in the pipeline, but a late reply
/// to it still counts: a server's stall shows as latency, not as loss.
class DatagramExchange {
public:
    void add(const Request& request) { unsent_.push_back(request); }
    [[nodiscard]] std::size_t in_flight() const { return unsent_.size() + awaited_.size(); }

    /// The next datagram to send; empty when there is none.
    std::string_view next_datagram(Clock::time_point now);

    /// The request that `datagram` answers. Throws std::runtime_error if there is none.
    Request take(std::string_view datagram);

    /// Makes overdue what was sent before `time`.
    void stop_awaiting(Clock::time_point time);

    /// Gives up on the oldest overdue request, if it was sent before `time`.
    std::optional<Request> take_lost(Clock::time_point time);

private:
    struct Sent {
        Request request;
        Clock::time_point at;
    };

    static std::optional<Request> take_from(std::deque<Sent>& queue, std::string_view datagram);

    std::deque<Request> unsent_;
    std::deque<Sent> awaited_;
    std::deque<Sent> overdue_;
};

}  // namespace harness::load
