#include "runtimes/uring/arrivals.hpp"

#include <algorithm>
#include <cstring>

namespace unpark::detail {

bool Arrival::hand_over(Operation& operation) {
    connection.release();
    operation.result = result;
    if (result <= 0 || !buffer) return true;
    const std::size_t held = buffer->end - buffer->begin;
    if (operation.kind == Operation::Kind::receive) {
        operation.result = static_cast<std::int64_t>(held);
        operation.buffer = std::move(buffer);
        return true;
    }
    const std::size_t count = std::min(held, operation.size);
    std::memcpy(operation.data, buffer->bytes + buffer->begin, count);
    buffer->begin += static_cast<std::uint32_t>(count);
    operation.result = static_cast<std::int64_t>(count);
    return count == held;
}

std::size_t Arrivals::push(Queue& queue, Arrival arrival) {
    if (queue == Queue::none && spare_.empty()) {
        queue = static_cast<Queue>(queues_.size());
        queues_.emplace_back(1);
    } else if (queue == Queue::none) {
        queue = spare_.back();
        spare_.pop_back();
    }
    auto& waiting = at(queue);
    if (waiting.full()) waiting.set_capacity(2 * waiting.size());
    waiting.push_back(std::move(arrival));
    return waiting.size();
}

void Arrivals::pop_into(Queue& queue, Operation& operation) {
    auto& waiting = at(queue);
    if (waiting.front().hand_over(operation)) waiting.pop_front();
    if (waiting.empty()) clear(queue);
}

void Arrivals::clear(Queue& queue) {
    if (queue == Queue::none) return;
    at(queue).clear();
    spare_.push_back(std::exchange(queue, Queue::none));
}

}  // namespace unpark::detail
