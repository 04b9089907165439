#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "harness/load/foreign_http.hpp"
#include "harness/load/request.hpp"
#include "harness/load/target.hpp"
#include "unpark/task_group.hpp"

namespace harness::load {

/// Hears what becomes of each request. It may send another from inside these calls.
class Outcomes {
public:
    virtual void answered(std::size_t connection, const Request& request, Clock::time_point now) = 0;
    /// Datagrams have been unanswered for so long that they no longer count as in flight.
    virtual void overdue(std::size_t connection, Clock::time_point now) = 0;
    virtual void lost(const Request& request) = 0;

protected:
    ~Outcomes() = default;
};

/// What the connections of one thread share.
struct Surroundings {
    const Params& params;
    Protocol protocol;
    bool churn;  ///< Each request has a connection of its own.
    Target target;
    ForeignSite site;
    Outcomes& outcomes;
    unpark::TaskGroup* tasks = nullptr;  ///< Every task runs here, so the first fault ends them all.
    std::uint64_t activity = 0;          ///< Rises with every piece of work.
};

/// One of `--connections`. It reads while it writes, so a large request cannot deadlock against an echo.
class Connection {
public:
    virtual ~Connection() = default;

    virtual unpark::Task<> open() = 0;
    /// Queues a request, which goes out in this turn of the loop if the socket has room.
    virtual void send(const Request& request) = 0;
    [[nodiscard]] virtual std::size_t in_flight() const = 0;

    /// For datagrams: what was sent before these times is overdue, and lost.
    virtual void expire(Clock::time_point /*overdue*/, Clock::time_point /*lost*/) {}
};

std::unique_ptr<Connection> make_stream_connection(Surroundings& surroundings, std::size_t number);
std::unique_ptr<Connection> make_datagram_connection(Surroundings& surroundings, std::size_t number);

}  // namespace harness::load
