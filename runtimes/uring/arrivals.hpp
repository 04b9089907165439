#pragma once

#include <cstdint>
#include <cstring>
#include <deque>
#include <memory>

#include "runtimes/core/system_call.hpp"
#include "unpark/operation.hpp"

namespace unpark::detail {

/// What a multishot request has delivered and no operation has taken yet, in order: bytes, connections, an
/// error or the end of the stream. It is nearly always empty, and then takes no memory.
class Arrivals {
public:
    struct Arrival {
        std::int32_t result;
        Buffer::Lease buffer;
        sys::UniqueFd connection;
    };

    [[nodiscard]] std::size_t size() const { return queue_ ? queue_->size() : 0; }

    void push(Arrival arrival) {
        if (!queue_) queue_ = std::make_unique<std::deque<Arrival>>();
        queue_->push_back(std::move(arrival));
    }

    /// Gives the oldest to `operation`. False if there is none.
    bool pop_into(Operation& operation) {
        if (!queue_) return false;
        if (hand_over(queue_->front(), operation)) queue_->pop_front();
        if (queue_->empty()) queue_.reset();
        return true;
    }

    /// False if some of the bytes are left over.
    static bool hand_over(Arrival& arrival, Operation& operation) {
        arrival.connection.release();
        operation.result = arrival.result;
        if (arrival.result <= 0 || !arrival.buffer) return true;
        Buffer& buffer = *arrival.buffer;
        if (operation.kind == Operation::Kind::receive) {
            operation.result = buffer.end - buffer.begin;
            operation.buffer = std::move(arrival.buffer);
            return true;
        }
        const std::size_t count = std::min<std::size_t>(buffer.end - buffer.begin, operation.size);
        std::memcpy(operation.data, buffer.bytes + buffer.begin, count);
        buffer.begin += static_cast<std::uint32_t>(count);
        operation.result = static_cast<std::int64_t>(count);
        return buffer.begin == buffer.end;
    }

private:
    std::unique_ptr<std::deque<Arrival>> queue_;
};

}  // namespace unpark::detail
