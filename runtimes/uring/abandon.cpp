// Only a ring's own thread may enter it, so a runtime that is destroyed on another ends the requests by
// closing the ring. That is safe for sockets, whose requests make no progress without that thread, but not
// for files.

#include "runtimes/uring/uring.hpp"

namespace unpark::detail {

void Uring::abandon_ring() {
    if (file_operations_ != 0) {
        sys::fatal("a uring runtime with file operations in flight must be destroyed on its own thread",
                   -EBUSY);
    }
    end_closes();
    ring_.close();
    for (Slot& slot : slots_) {
        Operation* closer = slot.closer();
        for (Operation* operation : {slot.reader, slot.writer != closer ? slot.writer : nullptr, closer}) {
            if (operation == nullptr) continue;
            operation->result = -ECANCELED;
            operation->driver_flags = cancelled;
            if (operation == closer) operation->attempt();
            ended_.push_back(*operation);
        }
        arrivals_.clear(slot.arrivals);
        slot = {};
    }
}

/// A close that has its entry is in no slot. The kernel does one as soon as it is submitted.
void Uring::end_closes() {
    ring_.for_each_completion([this](const Ring::Completion& done) {
        if (purpose_of(done.tag) == multishot_accept && done.result >= 0) sys::close(done.result);
        if (purpose_of(done.tag) != single_shot || operation_of(done.tag).kind != Kind::close) return;
        operation_of(done.tag).result = done.result;
        ended_.push_back(operation_of(done.tag));
    });
    ring_.for_each_unsubmitted([this](const io_uring_sqe& entry) {
        if (entry.opcode != IORING_OP_CLOSE) return;
        operation_of(entry.user_data).attempt();
        ended_.push_back(operation_of(entry.user_data));
    });
}

}  // namespace unpark::detail
