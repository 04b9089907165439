#pragma once

#include <vector>

#include "runtimes/core/fifo.hpp"
#include "runtimes/uring/arrivals.hpp"
#include "runtimes/uring/buffer_ring.hpp"
#include "runtimes/uring/bulk_gauge.hpp"
#include "runtimes/uring/ring.hpp"
#include "runtimes/uring/tag.hpp"

namespace unpark::detail {

/// The io_uring Driver.
///
/// Accepts and pooled receives are multishot: one request serves a descriptor for as long as somebody keeps
/// up with it. That request belongs to the descriptor's slot, so cancelling a read only takes the waiter
/// away, and what arrives meanwhile is kept. A descriptor is closed only after its last completion, so its
/// number can name its slot in a tag, and is never reused under one.
class Uring final : public Driver {
public:
    Error open(const Limits& limits);

    [[nodiscard]] Abilities abilities() const override { return {.files = true}; }
    void enter() override;
    Error attach(int descriptor, DescriptorKind kind) override;
    bool start(Operation& operation) override;
    void cancel(Operation& operation) override;
    void wait(Instant deadline) override;
    std::size_t dispatch() override;
    void wake() override { wake_.signal(); }

private:
    using Kind = Operation::Kind;

    /// Operation::driver_flags.
    enum Flag : std::uint8_t {
        in_kernel = 1,
        polling = 2,  ///< The request only waits for readiness; attempt() follows.
        cancelled = 4,
    };

    enum class Multishot : std::uint8_t { off, on, stopping };

    struct Slot {
        [[nodiscard]] Operation* closer() const {
            return writer == nullptr || writer->kind == Kind::close ? writer : writer->next;
        }

        Operation* reader = nullptr;
        Operation* writer = nullptr;  ///< A close waits here too, or as the `next` of the write that is here.
        Arrivals::Queue arrivals = Arrivals::Queue::none;
        Multishot multishot = Multishot::off;
        Purpose multishot_purpose = multishot_receive;
        BulkGauge gauge;
    };

    // Requests that complete once (uring.cpp).
    static bool goes_by_hand(const Slot& slot, const Operation& operation);
    void submit(Operation& operation);
    void poll(Operation& operation);
    void request_cancel(std::uint64_t tag, std::uint64_t if_it_fails = ignored);
    void watch_wake_event();
    bool close(Slot& slot, Operation& closer);
    void close_if_quiet(Slot& slot);
    void handle(const Ring::Completion& done);
    void on_single_shot(Operation& operation, std::int32_t result);
    void finish(Operation& operation) {
        ++completed_;
        operation.complete(operation);
    }

    // Multishot requests (multishot.cpp).
    void serve_reader(Slot& slot);
    void stop_multishot(Slot& slot, int descriptor);
    void stop_again(int descriptor);
    void on_multishot(const Ring::Completion& done);

    // The end on another thread (abandon.cpp).
    void abandon_ring();
    void end_closes();

    sys::WakeEvent wake_;
    BufferRing buffers_;
    Ring ring_;                ///< After the buffers, so that it is closed before they are freed.
    std::vector<Slot> slots_;  ///< By descriptor.
    Arrivals arrivals_;
    Fifo<Operation> ended_;  ///< Without the kernel.
    std::size_t file_operations_ = 0;
    std::size_t completed_ = 0;
    bool entered_ = false;
    bool ran_out_ = false;  ///< Of buffers, in this batch.
};

}  // namespace unpark::detail
