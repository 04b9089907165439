#include "harness/load/datagram_exchange.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "harness/workloads/wire/pattern.hpp"

namespace harness::load {

std::string_view DatagramExchange::next_datagram(Clock::time_point now) {
    if (unsent_.empty()) return {};
    const Request& request = awaited_.emplace_back(Sent{unsent_.front(), now}).request;
    unsent_.pop_front();
    return wire::pattern_piece(request.tag, request.size);
}

Request DatagramExchange::take(std::string_view datagram) {
    if (const auto request = take_from(awaited_, datagram)) return *request;
    if (const auto request = take_from(overdue_, datagram)) return *request;
    throw std::runtime_error(
        fmt::format("wrong reply: a datagram of {} bytes matches no unanswered request", datagram.size()));
}

void DatagramExchange::stop_awaiting(Clock::time_point time) {
    while (!awaited_.empty() && awaited_.front().at < time) {
        overdue_.push_back(awaited_.front());
        awaited_.pop_front();
    }
}

std::optional<Request> DatagramExchange::take_lost(Clock::time_point time) {
    if (overdue_.empty() || overdue_.front().at >= time) return std::nullopt;
    const Request request = overdue_.front().request;
    overdue_.pop_front();
    return request;
}

std::optional<Request> DatagramExchange::take_from(std::deque<Sent>& queue, std::string_view datagram) {
    const auto found = std::ranges::find_if(queue, [&](const Sent& sent) {
        return sent.request.size == datagram.size() && wire::matches_pattern(sent.request.tag, datagram);
    });
    if (found == queue.end()) return std::nullopt;
    const Request request = found->request;
    queue.erase(found);
    return request;
}

}  // namespace harness::load
