// The requests that serve a descriptor's reader again and again.

#include "runtimes/trace/log.hpp"
#include "runtimes/uring/uring.hpp"

namespace unpark::detail {
namespace {

/// A multishot request is stopped when this much waits to be taken, so that the peer feels the back-pressure.
constexpr std::size_t most_arrivals = 8;

}  // namespace

/// Sees to it that the slot's reader, which has found nothing waiting, will get something.
void Uring::serve_reader(Slot& slot) {
    Operation& reader = *slot.reader;
    if (slot.multishot != Multishot::off) return;
    if (reader.kind != Kind::accept && reader.kind != Kind::receive) return submit(reader);
    if (reader.kind == Kind::receive && slot.gauge.may_be_bulk()) return poll(reader);
    if (reader.kind == Kind::receive && buffers_.empty()) buffers_.grow();
    io_uring_sqe& entry = ring_.prepare();
    if (reader.kind == Kind::accept) {
        io_uring_prep_multishot_accept(&entry, reader.descriptor, nullptr, nullptr,
                                       SOCK_NONBLOCK | SOCK_CLOEXEC);
    } else {
        io_uring_prep_recv_multishot(&entry, reader.descriptor, nullptr, 0, 0);
        entry.flags |= IOSQE_BUFFER_SELECT;
        entry.buf_group = BufferRing::group;
    }
    trace_registration(reader.descriptor, "start multishot");
    slot.multishot = Multishot::on;
    slot.multishot_purpose = reader.kind == Kind::accept ? multishot_accept : multishot_receive;
    entry.user_data = tag_of(reader.descriptor, slot.multishot_purpose);
    ring_.offer_to_faults(entry);
}

void Uring::stop_multishot(Slot& slot, int descriptor) {
    if (slot.multishot != Multishot::on) return;
    trace_registration(descriptor, "stop multishot");
    slot.multishot = Multishot::stopping;
    request_cancel(tag_of(descriptor, slot.multishot_purpose), tag_of(descriptor, failed_stop));
}

/// A cancel can miss a multishot request that the kernel is about to run, which then lives on.
void Uring::stop_again(int descriptor) {
    Slot& slot = slots_[descriptor];
    if (slot.multishot != Multishot::stopping) return;
    slot.multishot = Multishot::on;
    stop_multishot(slot, descriptor);
}

void Uring::on_multishot(const Ring::Completion& done) {
    const int descriptor = descriptor_of(done.tag);
    const bool is_accept = purpose_of(done.tag) == multishot_accept;
    Slot& slot = slots_[descriptor];
    if ((done.flags & IORING_CQE_F_MORE) == 0) slot.multishot = Multishot::off;
    Arrival arrival{done.result, is_accept ? sys::UniqueFd(done.result) : sys::UniqueFd(), nullptr};
    if ((done.flags & IORING_CQE_F_BUFFER) != 0) {
        arrival.buffer = buffers_.take(done.flags, done.result);
        slot.gauge.note(done.result);
    }

    if (slot.closer() != nullptr) return close_if_quiet(slot);
    if (slot.gauge.is_bulk()) stop_multishot(slot, descriptor);
    if (done.result == -ENOBUFS && !is_accept) {
        if (!std::exchange(ran_out_, true)) buffers_.grow();
        if (slot.reader != nullptr) submit(*slot.reader);
    } else if (done.result == -ECANCELED || done.result == -EAGAIN || done.result == -EINTR) {
        if (slot.reader != nullptr) serve_reader(slot);
    } else if (Operation* reader = std::exchange(slot.reader, nullptr)) {
        if (!arrival.hand_over(*reader)) arrivals_.push(slot.arrivals, std::move(arrival));
        finish(*reader);
    } else if (arrivals_.push(slot.arrivals, std::move(arrival)) >= most_arrivals) {
        stop_multishot(slot, descriptor);
    }
}

}  // namespace unpark::detail
