#include "runtimes/uring/uring.hpp"

#include <poll.h>

#include "runtimes/core/backends.hpp"
#include "runtimes/io/transfer.hpp"
#include "runtimes/uring/prepare.hpp"

namespace unpark::detail {

Error Uring::open(const Limits& limits) {
    if (const Error error = wake_.descriptor().error()) return error;
    if (const Error error = ring_.open(limits.ring_entries)) return error;
    return buffers_.open(ring_, limits.ring_buffers);
}

void Uring::enter() {
    if (std::exchange(entered_, true)) return abandon_ring();
    ring_.enable();
    watch_wake_event();
}

Error Uring::attach(int descriptor, DescriptorKind /*kind*/) {
    if (static_cast<std::size_t>(descriptor) >= slots_.size()) slots_.resize(descriptor + 1);
    return {};
}

bool Uring::start(Operation& operation) {
    operation.driver_flags = 0;
    operation.next = nullptr;
    if (operation.is_on_file()) {
        ++file_operations_;
        submit(operation);
        return false;
    }
    Slot& slot = slots_[operation.descriptor];
    if (operation.kind == Kind::close) return close(slot, operation);
    if (operation.is_reading() && slot.arrivals != Arrivals::Queue::none) {
        arrivals_.pop_into(slot.arrivals, operation);
        return true;
    }
    const bool by_hand = goes_by_hand(slot, operation);
    // One datagram socket gives the ring nothing to batch, so it is the ring's only if it has to wait.
    if ((by_hand || operation.target == DescriptorKind::datagram) && operation.attempt()) {
        if (operation.is_reading()) slot.gauge.note(operation.result);
        return true;
    }
    (operation.is_reading() ? slot.reader : slot.writer) = &operation;
    if (by_hand) {
        poll(operation);
    } else if (operation.is_reading()) {
        serve_reader(slot);
    } else {
        submit(operation);
    }
    return false;
}

/// Whether the ring only waits for the descriptor, and attempt() makes the call.
bool Uring::goes_by_hand(const Slot& slot, const Operation& operation) {
    // A pipe's write must not raise SIGPIPE, and a connect must fail as it does on the other back ends.
    if (operation.target == DescriptorKind::pipe || operation.kind == Kind::connect) return true;
    return slot.gauge.is_bulk() && slot.multishot == Multishot::off;
}

void Uring::cancel(Operation& operation) {
    if ((operation.driver_flags & cancelled) != 0) return;
    operation.driver_flags |= cancelled;
    if ((operation.driver_flags & in_kernel) != 0) return request_cancel(tag_of(operation));
    slots_[operation.descriptor].reader = nullptr;
    operation.result = -ECANCELED;
    ended_.push_back(operation);
}

void Uring::wait(Instant deadline) {
    if (ring_.is_open()) return ring_.wait(ended_.empty() ? deadline : at_once);
    if (ended_.empty()) sys::call_once("poll", ::poll, nullptr, 0, 1);
}

std::size_t Uring::dispatch() {
    completed_ = 0;
    ran_out_ = false;
    if (ring_.is_open()) ring_.for_each_completion([this](const Ring::Completion& done) { handle(done); });
    for (Fifo<Operation> ended = std::exchange(ended_, {}); Operation* operation = ended.pop();)
        finish(*operation);
    return completed_;
}

void Uring::submit(Operation& operation) {
    if (operation.kind == Kind::receive) operation.buffer = Buffer::acquire();
    io_uring_sqe& entry = ring_.prepare();
    prepare_single_shot(entry, operation);
    entry.user_data = tag_of(operation);
    ring_.offer_to_faults(entry);
    operation.driver_flags = in_kernel;
}

void Uring::poll(Operation& operation) {
    io_uring_sqe& entry = ring_.prepare();
    io_uring_prep_poll_add(&entry, operation.descriptor, operation.is_reading() ? POLLIN : POLLOUT);
    entry.user_data = tag_of(operation);
    operation.driver_flags = in_kernel | polling;
}

/// Entries run in order, so this cannot hit a later request that reuses the tag.
void Uring::request_cancel(std::uint64_t tag, std::uint64_t if_it_fails) {
    io_uring_sqe& entry = ring_.prepare();
    io_uring_prep_cancel64(&entry, tag, 0);
    entry.flags |= IOSQE_CQE_SKIP_SUCCESS;
    entry.user_data = if_it_fails;
}

void Uring::watch_wake_event() {
    io_uring_sqe& entry = ring_.prepare();
    io_uring_prep_poll_multishot(&entry, wake_.descriptor().get(), POLLIN);
    entry.user_data = wake_event;
}

bool Uring::close(Slot& slot, Operation& closer) {
    if (!ring_.is_open()) return closer.attempt();
    if (slot.reader != nullptr) cancel(*slot.reader);
    if (slot.writer != nullptr) cancel(*slot.writer);
    stop_multishot(slot, closer.descriptor);
    (slot.writer != nullptr ? slot.writer->next : slot.writer) = &closer;
    close_if_quiet(slot);
    return false;
}

void Uring::close_if_quiet(Slot& slot) {
    if (slot.writer == nullptr || slot.writer->kind != Kind::close) return;
    if (slot.reader != nullptr || slot.multishot != Multishot::off) return;
    submit(*slot.writer);
    arrivals_.clear(slot.arrivals);
    slot = {};
}

inline void Uring::handle(const Ring::Completion& done) {
    switch (purpose_of(done.tag)) {
    case single_shot:
        return on_single_shot(operation_of(done.tag), done.result);
    case multishot_receive:
    case multishot_accept:
        return on_multishot(done);
    case wake_event:
        // Each signal is an event of its own, so the count is left to grow while the request lasts.
        if ((done.flags & IORING_CQE_F_MORE) == 0) watch_wake_event();
        return;
    case failed_stop:
        return stop_again(descriptor_of(done.tag));
    case ignored:
        return;
    }
}

void Uring::on_single_shot(Operation& operation, std::int32_t result) {
    const bool is_cancelled = (operation.driver_flags & cancelled) != 0;
    const bool was_polling = (operation.driver_flags & polling) != 0;
    operation.result = result;
    settle_buffer(operation);
    if (is_cancelled && (was_polling || result == -EINTR || result == -EAGAIN)) operation.result = -ECANCELED;
    if (operation.is_on_file()) {
        if (operation.result == -EINTR) return submit(operation);
        --file_operations_;
    } else if (operation.kind != Kind::close) {
        if (operation.result == -EAGAIN || operation.result == -EINTR) return poll(operation);
        if (was_polling && operation.result >= 0 && !operation.attempt()) return poll(operation);
        Slot& slot = slots_[operation.descriptor];
        if (operation.is_reading()) {
            slot.gauge.note(operation.result);
            slot.reader = nullptr;
        } else {
            slot.writer = operation.next;
        }
        close_if_quiet(slot);
    }
    finish(operation);
}

Result<std::unique_ptr<Driver>> make_uring_driver(const Limits& limits) {
    auto driver = std::make_unique<Uring>();
    if (const Error error = driver->open(limits)) return error;
    return std::unique_ptr<Driver>(std::move(driver));
}

}  // namespace unpark::detail
