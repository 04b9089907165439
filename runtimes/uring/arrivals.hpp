#pragma once

#include <boost/circular_buffer.hpp>
#include <cstdint>
#include <vector>

#include "runtimes/core/system_call.hpp"
#include "unpark/operation.hpp"

namespace unpark::detail {

/// One completion of a multishot request: bytes, a connection, an error or the end of the stream.
struct Arrival {
    /// Makes it the result of `operation`. False if some of the bytes are left over.
    bool hand_over(Operation& operation);

    std::int32_t result;
    sys::UniqueFd connection;
    Buffer::Lease buffer;
};

/// The arrivals that no operation has taken yet, in order for each descriptor. Most descriptors have none,
/// so each borrows a queue only while it has some.
class Arrivals {
public:
    /// Names a descriptor's queue.
    enum class Queue : std::uint32_t { none = UINT32_MAX };

    /// Returns how many the queue now holds.
    std::size_t push(Queue& queue, Arrival arrival);
    /// Gives the oldest to `operation`. The queue is not `none`.
    void pop_into(Queue& queue, Operation& operation);
    void clear(Queue& queue);

private:
    boost::circular_buffer<Arrival>& at(Queue queue) { return queues_[static_cast<std::size_t>(queue)]; }

    std::vector<boost::circular_buffer<Arrival>> queues_;
    std::vector<Queue> spare_;
};

}  // namespace unpark::detail
