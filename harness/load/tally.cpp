#include "harness/load/tally.hpp"

#include <algorithm>

namespace harness::load {

Tally::Tally(const Window& window, Protocol protocol, const Params& params)
    : window_(window),
      counts_request_bytes_(protocol != Protocol::echo),
      open_loop_(params.rate.has_value()) {
    result_.latency_by_size.resize(reported_mix(protocol, params).size());
}

void Tally::answered(const Request& request, Clock::time_point now) {
    if (window_.contains(now)) {
        ++result_.completed;
        result_.bytes += request.reply_size + (counts_request_bytes_ ? request.size : 0);
    }
    if (!window_.contains(request.started)) return;
    result_.latency.record(now - request.started);
    if (!result_.latency_by_size.empty()) {
        result_.latency_by_size[request.size_class].record(now - request.started);
    }
}

void Tally::lost(const Request& request) {
    if (!window_.contains(request.started)) return;
    ++result_.lost;
    ++result_.unanswered;
}

void Tally::sent_late(const Request& request, Clock::duration lag) {
    if (window_.contains(request.started)) result_.send_lag.record(lag);
}

void Tally::idled(Clock::time_point from, Clock::time_point to) {
    from = std::max(from, window_.opened());
    to = std::min(to, window_.closed());
    if (from < to) idle_ += to - from;
}

LoadResult Tally::result() const {
    LoadResult result = result_;
    result.window = window_.closed() - window_.opened();
    result.useful_share = std::clamp(1 - std::chrono::duration<double>(idle_) / result.window, 0.0, 1.0);
    if (open_loop_) result.offered = result.latency.count() + result.unanswered;
    return result;
}

}  // namespace harness::load
