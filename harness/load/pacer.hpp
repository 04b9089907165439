#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "harness/load/connection.hpp"
#include "harness/load/schedule.hpp"
#include "harness/load/tally.hpp"

namespace harness::load {

/// Decides when each request is sent, and on which connection. No connection has more than `--pipeline` in
/// flight. A closed loop keeps them all full. An open loop gives each planned request to the connection that
/// has waited longest; while none has room the requests wait, and that time is part of their latency.
class Pacer final : public Outcomes {
public:
    /// Without a schedule, the loop is closed.
    Pacer(const Window& window, Tally& tally, RequestMaker requests, std::optional<Schedule> schedule,
          std::size_t pipeline);

    void add(Connection& connection) { places_.push_back({&connection}); }

    /// Sends one request on each connection, to prove that the server has accepted it.
    void prime();
    [[nodiscard]] const std::size_t& primed() const { return primed_; }

    /// Starts the load. An open loop's arrivals count from `origin`.
    void start(Clock::time_point origin);
    /// Sends the planned requests that are due and have room.
    void send_due(Clock::time_point now);

    /// Whether requests that were planned for the window, which has closed, are still to be sent.
    [[nodiscard]] bool has_backlog() const { return schedule_ && schedule_->next() < window_.closed(); }
    [[nodiscard]] Clock::time_point last_answer() const { return last_answer_; }
    [[nodiscard]] Clock::duration last_latency() const { return last_latency_; }
    void drop_backlog();

    void answered(std::size_t connection, const Request& request, Clock::time_point now) override;
    void overdue(std::size_t connection, Clock::time_point now) override { use_room(connection, now); }
    void lost(const Request& request) override { tally_.lost(request); }

private:
    struct Place {
        Connection* connection = nullptr;
        Clock::time_point room_since{};
        bool primed = false;
        bool queued = false;  ///< In `with_room_`.
    };

    [[nodiscard]] bool has_room(const Place& place) const {
        return place.connection->in_flight() < pipeline_;
    }
    void use_room(std::size_t connection, Clock::time_point now);

    const Window& window_;
    Tally& tally_;
    RequestMaker requests_;
    std::optional<Schedule> schedule_;
    std::size_t pipeline_;
    std::vector<Place> places_;
    std::deque<Place*> with_room_;
    std::size_t primed_ = 0;
    bool started_ = false;
    Clock::time_point last_answer_;
    Clock::duration last_latency_{};
};

}  // namespace harness::load
