#include "harness/load/pacer.hpp"

#include <algorithm>
#include <utility>

namespace harness::load {

Pacer::Pacer(const Window& window, Tally& tally, RequestMaker requests, std::optional<Schedule> schedule,
             std::size_t pipeline)
    : window_(window),
      tally_(tally),
      requests_(std::move(requests)),
      schedule_(schedule),
      pipeline_(pipeline) {}

void Pacer::prime() {
    const Clock::time_point now = Clock::now();
    for (std::size_t connection = 0; connection < places_.size(); ++connection) use_room(connection, now);
}

void Pacer::start(Clock::time_point origin) {
    const Clock::time_point now = Clock::now();
    started_ = true;
    if (schedule_) {
        schedule_->start(origin);
        schedule_->skip_to(now);
    }
    for (std::size_t connection = 0; connection < places_.size(); ++connection) use_room(connection, now);
}

void Pacer::send_due(Clock::time_point now) {
    if (!schedule_) return;
    // What the warm-up left unsent is not the window's to pay for.
    if (const auto opened = window_.opened(); now >= opened) schedule_->skip_to(opened);

    const Clock::time_point due_before = now < window_.load_stopped() ? now : window_.closed();
    while (!with_room_.empty() && schedule_->next() < due_before) {
        Place& place = *with_room_.front();
        with_room_.pop_front();
        const Request request = requests_.make(schedule_->next());
        schedule_->advance();
        place.connection->send(request);
        // A wait for room is the server's doing, not the generator's.
        tally_.sent_late(request, now - std::max(request.started, place.room_since));
        place.queued = has_room(place);
        if (place.queued) with_room_.push_back(&place);
    }
}

void Pacer::drop_backlog() {
    if (schedule_) tally_.never_sent(schedule_->skip_to(window_.closed()));
}

void Pacer::answered(std::size_t connection, const Request& request, Clock::time_point now) {
    tally_.answered(request, now);
    last_answer_ = now;
    last_latency_ = now - request.started;
    if (!std::exchange(places_[connection].primed, true)) ++primed_;
    use_room(connection, now);
}

void Pacer::use_room(std::size_t connection, Clock::time_point now) {
    Place& place = places_[connection];
    if (!started_) {
        if (!place.primed) place.connection->send(requests_.make(now));
    } else if (!schedule_) {
        while (now < window_.load_stopped() && has_room(place)) place.connection->send(requests_.make(now));
    } else if (!place.queued && has_room(place)) {
        place.queued = true;
        place.room_since = now;
        with_room_.push_back(&place);
    }
}

}  // namespace harness::load
