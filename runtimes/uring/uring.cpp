// The io_uring Driver.
//
// Accepts and pooled receives are multishot: one request serves a descriptor for as long as somebody keeps up
// with it. That request belongs to the descriptor's slot, so cancelling a read only takes the waiter away,
// and what arrives meanwhile is kept. A descriptor is closed only after its last completion, so its number
// can name its slot in a tag, and is never reused under one.

#include <poll.h>

#include <vector>

#include "runtimes/core/backends.hpp"
#include "runtimes/core/fifo.hpp"
#include "runtimes/core/system_call.hpp"
#include "runtimes/trace/log.hpp"
#include "runtimes/uring/arrivals.hpp"
#include "runtimes/uring/buffer_ring.hpp"
#include "runtimes/uring/prepare.hpp"
#include "runtimes/uring/ring.hpp"

namespace unpark::detail {
namespace {

using Kind = Operation::Kind;

/// The low bits of a request's tag. The rest is an Operation's address, or a descriptor.
enum Tag : std::uint8_t {
    single_shot,
    multishot_receive,
    multishot_accept,
    wake_event,
    failed_stop,
    ignored
};
constexpr unsigned tag_bits = 3;

/// Operation::driver_flags.
enum Flag : std::uint8_t {
    in_kernel = 1,
    polling = 2,  ///< The request only waits for readiness; attempt() follows.
    cancelled = 4,
};

/// A multishot request is stopped when this much waits to be taken, so that the peer feels the back-pressure.
constexpr std::size_t most_arrivals = 8;

constexpr std::size_t bulk_bytes = Buffer::capacity / 2;
/// After a receive that fills its buffer, this many wait by polling, so that nothing is read ahead.
constexpr std::uint8_t reads_after_bulk = 8;

class Uring final : public Driver {
public:
    Error open(const Limits& limits) {
        if (const Error error = wake_.descriptor().error()) return error;
        if (const Error error = ring_.open(limits.ring_entries)) return error;
        return buffers_.open(ring_, limits.ring_buffers);
    }

    [[nodiscard]] Abilities abilities() const override { return {.files = true}; }

    void enter() override {
        if (std::exchange(entered_, true)) return abandon_ring();
        ring_.enable();
        watch_wake_event();
    }

    Error attach(int descriptor, DescriptorKind /*kind*/) override {
        if (static_cast<std::size_t>(descriptor) >= slots_.size()) slots_.resize(descriptor + 1);
        return {};
    }

    bool start(Operation& operation) override {
        operation.driver_flags = 0;
        if (operation.is_on_file()) {
            ++file_operations_;
            submit(operation);
            return false;
        }
        Slot& slot = slots_[operation.descriptor];
        if (operation.kind == Kind::close) return close(slot, operation);
        if (operation.is_reading() && slot.arrivals.pop_into(operation)) return true;
        // A pipe's write must not raise SIGPIPE, and a connect must fail as it does on the other back ends.
        const bool by_hand = operation.target == DescriptorKind::pipe || operation.kind == Kind::connect;
        if ((by_hand || is_faster_by_hand(slot, operation)) && operation.attempt()) {
            note_size(slot, operation);
            return true;
        }
        slot.waiter(operation) = &operation;
        if (by_hand) {
            poll(operation);
        } else if (operation.is_reading()) {
            serve_reader(slot);
        } else {
            submit(operation);
        }
        return false;
    }

    void cancel(Operation& operation) override {
        if ((operation.driver_flags & cancelled) != 0) return;
        operation.driver_flags |= cancelled;
        if ((operation.driver_flags & in_kernel) != 0) return request_cancel(tag_of(operation));
        slots_[operation.descriptor].reader = nullptr;
        operation.result = -ECANCELED;
        ended_.push_back(operation);
    }

    void wait(Instant deadline) override {
        if (ring_.is_open()) return ring_.wait(ended_.empty() ? deadline : at_once);
        if (ended_.empty()) sys::call_once("poll", ::poll, nullptr, 0, 1);
    }

    std::size_t dispatch() override {
        completed_ = 0;
        ran_out_ = false;
        if (ring_.is_open())
            ring_.for_each_completion([this](const Ring::Completion& done) { handle(done); });
        for (Fifo<Operation> ended = std::exchange(ended_, {}); Operation* operation = ended.pop();)
            finish(*operation);
        return completed_;
    }

    void wake() override { wake_.signal(); }

private:
    enum class Multishot : std::uint8_t { off, on, stopping };

    struct Slot {
        Operation*& waiter(const Operation& operation) { return operation.is_reading() ? reader : writer; }

        Operation* reader = nullptr;
        Operation* writer = nullptr;
        Operation* closer = nullptr;
        Arrivals arrivals;
        Multishot multishot = Multishot::off;
        Tag multishot_tag = multishot_receive;
        std::uint8_t bulk_reads = 0;
        bool was_full = false;  ///< The last receive filled its buffer, so more is likely to be there.
    };

    static std::uint64_t tag_of(const Operation& operation) {
        return reinterpret_cast<std::uintptr_t>(&operation);
    }
    static std::uint64_t tag_of(int descriptor, Tag tag) {
        return (std::uint64_t(descriptor) << tag_bits) | tag;
    }
    static Tag kind_of(std::uint64_t tag) { return static_cast<Tag>(tag & ((1U << tag_bits) - 1)); }
    static Operation& operation_of(std::uint64_t tag) { return *reinterpret_cast<Operation*>(tag); }

    /// The ring saves system calls by batching. But the batch for one datagram socket is one operation, and
    /// bulk data leaves the cache while it waits for its batch, which costs more than the call.
    static bool is_faster_by_hand(const Slot& slot, const Operation& operation) {
        if (operation.target == DescriptorKind::datagram) return true;
        if (!operation.is_reading()) return operation.size >= bulk_bytes;
        return slot.was_full && slot.multishot == Multishot::off;
    }

    static void note_size(Slot& slot, const Operation& operation) {
        if (operation.kind != Kind::receive) return;
        slot.was_full = operation.result == Buffer::capacity;
        if (slot.was_full) {
            slot.bulk_reads = reads_after_bulk;
        } else if (slot.bulk_reads != 0) {
            --slot.bulk_reads;
        }
    }

    void submit(Operation& operation) {
        if (operation.kind == Kind::receive) operation.buffer = Buffer::acquire();
        io_uring_sqe& entry = ring_.prepare();
        prepare_single_shot(entry, operation);
        entry.user_data = tag_of(operation);
        ring_.offer_to_faults(entry);
        operation.driver_flags = in_kernel;
    }

    void poll(Operation& operation) {
        io_uring_sqe& entry = ring_.prepare();
        io_uring_prep_poll_add(&entry, operation.descriptor, operation.is_reading() ? POLLIN : POLLOUT);
        entry.user_data = tag_of(operation);
        operation.driver_flags = in_kernel | polling;
    }

    /// Entries run in order, so this cannot hit a later request that reuses the tag.
    void request_cancel(std::uint64_t tag, std::uint64_t if_it_fails = ignored) {
        io_uring_sqe& entry = ring_.prepare();
        io_uring_prep_cancel64(&entry, tag, 0);
        entry.flags |= IOSQE_CQE_SKIP_SUCCESS;
        entry.user_data = if_it_fails;
    }

    void watch_wake_event() {
        io_uring_sqe& entry = ring_.prepare();
        io_uring_prep_poll_multishot(&entry, wake_.descriptor().get(), POLLIN);
        entry.user_data = wake_event;
    }

    /// Sees to it that the slot's reader, which has found nothing waiting, will get something.
    void serve_reader(Slot& slot) {
        Operation& reader = *slot.reader;
        if (slot.multishot != Multishot::off) return;
        if (reader.kind != Kind::accept && reader.kind != Kind::receive) return submit(reader);
        if (slot.bulk_reads != 0) return poll(reader);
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
        slot.multishot_tag = reader.kind == Kind::accept ? multishot_accept : multishot_receive;
        entry.user_data = tag_of(reader.descriptor, slot.multishot_tag);
        ring_.offer_to_faults(entry);
    }

    void stop_multishot(Slot& slot, int descriptor) {
        if (slot.multishot != Multishot::on) return;
        trace_registration(descriptor, "stop multishot");
        slot.multishot = Multishot::stopping;
        request_cancel(tag_of(descriptor, slot.multishot_tag), tag_of(descriptor, failed_stop));
    }

    /// A cancel can miss a multishot request that the kernel is about to run, which then lives on.
    void stop_again(int descriptor) {
        Slot& slot = slots_[descriptor];
        if (slot.multishot != Multishot::stopping) return;
        slot.multishot = Multishot::on;
        stop_multishot(slot, descriptor);
    }

    bool close(Slot& slot, Operation& closer) {
        if (!ring_.is_open()) return closer.attempt();
        if (slot.reader != nullptr) cancel(*slot.reader);
        if (slot.writer != nullptr) cancel(*slot.writer);
        stop_multishot(slot, closer.descriptor);
        slot.closer = &closer;
        close_if_quiet(slot);
        return false;
    }

    void close_if_quiet(Slot& slot) {
        if (slot.closer == nullptr || slot.reader != nullptr || slot.writer != nullptr) return;
        if (slot.multishot != Multishot::off) return;
        submit(*slot.closer);
        slot = {};
    }

    void handle(const Ring::Completion& done) {
        switch (const auto tag = kind_of(done.tag)) {
        case single_shot:
            return on_single_shot(operation_of(done.tag), done.result);
        case multishot_receive:
        case multishot_accept:
            return on_multishot(static_cast<int>(done.tag >> tag_bits), tag, done);
        case wake_event:
            // Each signal is an event of its own, so the count is left to grow while the request lasts.
            if ((done.flags & IORING_CQE_F_MORE) == 0) watch_wake_event();
            return;
        case failed_stop:
            return stop_again(static_cast<int>(done.tag >> tag_bits));
        case ignored:
            return;
        }
    }

    void on_single_shot(Operation& operation, std::int32_t result) {
        const bool is_cancelled = (operation.driver_flags & cancelled) != 0;
        const bool was_polling = (operation.driver_flags & polling) != 0;
        operation.result = result;
        if (operation.kind == Kind::receive && result > 0 && !was_polling) {
            operation.buffer->end = static_cast<std::uint32_t>(result);
        } else {
            operation.buffer.reset();
        }
        if (is_cancelled && (was_polling || result == -EINTR || result == -EAGAIN))
            operation.result = -ECANCELED;
        if (operation.is_on_file()) {
            if (operation.result == -EINTR) return submit(operation);
            --file_operations_;
        } else if (operation.kind != Kind::close) {
            if (operation.result == -EAGAIN || operation.result == -EINTR) return poll(operation);
            if (was_polling && operation.result >= 0 && !operation.attempt()) return poll(operation);
            Slot& slot = slots_[operation.descriptor];
            note_size(slot, operation);
            slot.waiter(operation) = nullptr;
            close_if_quiet(slot);
        }
        finish(operation);
    }

    void on_multishot(int descriptor, Tag tag, const Ring::Completion& done) {
        Slot& slot = slots_[descriptor];
        if ((done.flags & IORING_CQE_F_MORE) == 0) slot.multishot = Multishot::off;
        Arrivals::Arrival arrival{done.result, nullptr, {}};
        if ((done.flags & IORING_CQE_F_BUFFER) != 0) arrival.buffer = buffers_.take(done.flags, done.result);
        if (tag == multishot_accept) arrival.connection = sys::UniqueFd(done.result);

        if (slot.closer != nullptr) return close_if_quiet(slot);
        if (tag == multishot_receive && done.result == Buffer::capacity) {
            slot.bulk_reads = reads_after_bulk;
            stop_multishot(slot, descriptor);
        }
        if (done.result == -ENOBUFS && tag == multishot_receive) {
            if (!std::exchange(ran_out_, true)) buffers_.grow();
            if (slot.reader != nullptr) submit(*slot.reader);
        } else if (done.result == -ECANCELED || done.result == -EAGAIN || done.result == -EINTR) {
            if (slot.reader != nullptr) serve_reader(slot);
        } else if (Operation* reader = std::exchange(slot.reader, nullptr)) {
            if (!Arrivals::hand_over(arrival, *reader)) slot.arrivals.push(std::move(arrival));
            finish(*reader);
        } else {
            slot.arrivals.push(std::move(arrival));
            if (slot.arrivals.size() >= most_arrivals) stop_multishot(slot, descriptor);
        }
    }

    void finish(Operation& operation) {
        ++completed_;
        operation.complete(operation);
    }

    /// Only the ring's own thread may enter it, so another ends the requests by closing it. That is safe for
    /// sockets, whose requests make no progress without that thread, but not for files.
    void abandon_ring() {
        if (file_operations_ != 0) {
            sys::fatal("a uring runtime with file operations in flight must be destroyed on its own thread",
                       -EBUSY);
        }
        end_closes();
        ring_.close();
        for (Slot& slot : slots_) {
            for (Operation* operation : {slot.reader, slot.writer, slot.closer}) {
                if (operation == nullptr) continue;
                operation->result = -ECANCELED;
                operation->driver_flags = cancelled;
                if (operation == slot.closer) operation->attempt();
                ended_.push_back(*operation);
            }
            slot = {};
        }
    }

    /// A close that has its entry is in no slot. The kernel does one as soon as it is submitted.
    void end_closes() {
        ring_.for_each_completion([this](const Ring::Completion& done) {
            if (kind_of(done.tag) == multishot_accept && done.result >= 0) sys::close(done.result);
            if (kind_of(done.tag) != single_shot || operation_of(done.tag).kind != Kind::close) return;
            operation_of(done.tag).result = done.result;
            ended_.push_back(operation_of(done.tag));
        });
        ring_.for_each_unsubmitted([this](const io_uring_sqe& entry) {
            if (entry.opcode != IORING_OP_CLOSE) return;
            operation_of(entry.user_data).attempt();
            ended_.push_back(operation_of(entry.user_data));
        });
    }

    sys::WakeEvent wake_;
    BufferRing buffers_;
    Ring ring_;                ///< After the buffers, so that it is closed before they are freed.
    std::vector<Slot> slots_;  ///< By descriptor.
    Fifo<Operation> ended_;    ///< Without the kernel.
    std::size_t file_operations_ = 0;
    std::size_t completed_ = 0;
    bool entered_ = false;
    bool ran_out_ = false;  ///< Of buffers, in this batch.
};

}  // namespace

Result<std::unique_ptr<Driver>> make_uring_driver(const Limits& limits) {
    auto driver = std::make_unique<Uring>();
    if (const Error error = driver->open(limits)) return error;
    return std::unique_ptr<Driver>(std::move(driver));
}

}  // namespace unpark::detail
