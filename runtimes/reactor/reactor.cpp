// Readiness turned into completions, once, for every poller.
//
// Pollers are level-triggered. Interest is added only when an operation has to wait, at the last moment
// before the poll, and is then left in place. It is dropped when an event finds nobody waiting. So a request
// costs a read and a write, and no change of registration.
//
// Both calls are made from dispatch() itself, which no function has to return from before the next call (see
// io/enter_kernel.hpp). For that, the first write that a completed read leads to is held until its task has
// suspended. Nothing else runs in between.

#include <sys/timerfd.h>

#include <array>

#include "runtimes/core/driver_timer.hpp"
#include "runtimes/core/fifo.hpp"
#include "runtimes/io/transfer.hpp"
#include "runtimes/reactor/poller.hpp"
#include "runtimes/trace/log.hpp"

namespace unpark::detail {
namespace {

class Reactor final : public Driver {
public:
    explicit Reactor(std::unique_ptr<Poller> poller)
        : poller_(std::move(poller)),
          timer_(sys::call("timerfd_create", ::timerfd_create, CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) {
    }

    Error watch_own_descriptors() {
        for (const sys::UniqueFd* own : std::array<const sys::UniqueFd*, 2>{&wake_.descriptor(), &timer_}) {
            if (own->error()) return own->error();
            if (const Error error = sys::to_error(poller_->watch(own->get(), 0, readable | edges)))
                return error;
        }
        return {};
    }

    Error attach(int descriptor, DescriptorKind /*kind*/) override {
        if (static_cast<std::size_t>(descriptor) >= slots_.size()) slots_.resize(descriptor + 1);
        return {};
    }

    [[gnu::flatten]] bool start(Operation& operation) override {
        if (operation.kind == Operation::Kind::close) return close(operation);
        Slot& slot = slots_[operation.descriptor];
        if (operation.kind == Operation::Kind::write && std::exchange(holds_a_reply_, false)) {
            reply_ = slot.waiter(writable) = &operation;
            return false;
        }
        if (!(operation.is_reading() && slot.drained) && attempt(slot, operation)) return true;
        slot.waiter(direction(operation)) = &operation;
        if ((slot.watched & direction(operation)) == 0) queue_change(operation.descriptor);
        return false;
    }

    void cancel(Operation& operation) override {
        Slot& slot = slots_[operation.descriptor];
        // Reads that are each cancelled before the next poll would otherwise never look at the socket.
        if (operation.is_reading()) slot.drained = false;
        Operation*& waiter = slot.waiter(direction(operation));
        if (waiter == &operation) fail(waiter, -ECANCELED);
    }

    void wait(Instant deadline) override {
        apply_changes();
        const bool may_sleep = deadline != at_once && failed_.empty();
        if (may_sleep) set_timer(deadline);
        poller_->poll(may_sleep, busy_, ready_);
    }

    [[gnu::flatten]] std::size_t dispatch() override {
        std::size_t completed = 0;
        for (const auto [descriptor, ready] : ready_) {
            if (descriptor == wake_.descriptor().get()) {
                if (!poller_->has_edges()) wake_.clear();
            } else if (descriptor == timer_.get()) {
                note_timer();
            } else {
                if ((ready & readable) != 0) completed += serve(descriptor, readable);
                if ((ready & writable) != 0) completed += serve(descriptor, writable);
            }
        }
        ready_.clear();
        for (Fifo<Operation> failed = std::exchange(failed_, {}); Operation* operation = failed.pop();
             ++completed) {
            operation->complete(*operation);
        }
        busy_ = completed != 0;
        return completed;
    }

    void wake() override { wake_.signal(); }

private:
    struct Slot {
        Operation*& waiter(Interest side) { return waiters[side - 1]; }

        std::array<Operation*, 2> waiters{};
        Interest watched = 0;   ///< What the poller has.
        Interest unwanted = 0;  ///< Directions that had an event with no waiter.
        bool queued = false;
        bool drained = false;  ///< A read would most likely find nothing, so it waits for an event first.
    };

    static Interest direction(const Operation& operation) {
        return operation.is_reading() ? readable : writable;
    }

    [[gnu::always_inline]] static bool attempt(Slot& slot, Operation& operation) {
        const bool has_ended = attempt_inline(operation);
        if (operation.is_reading() && operation.target == DescriptorKind::stream) {
            const std::size_t room =
                operation.kind == Operation::Kind::read ? operation.size : Buffer::capacity;
            slot.drained = operation.result > 0 && static_cast<std::size_t>(operation.result) < room;
        }
        return has_ended;
    }

    /// An event may be stale: the descriptor may have been closed, and its number reused, earlier in the
    /// batch. The attempt then finds nothing, and the operation goes on waiting.
    [[gnu::always_inline]] std::size_t serve(int descriptor, Interest side) {
        Slot& slot = slots_[descriptor];
        Operation* operation = slot.waiter(side);
        if (operation == nullptr) {
            if (side == readable) slot.drained = false;
            slot.unwanted |= side;
            if ((slot.watched & side) != 0) queue_change(descriptor);
            return 0;
        }
        if (!attempt(slot, *operation)) return 0;
        slot.waiter(side) = nullptr;
        holds_a_reply_ = side == readable;
        operation->complete(*operation);
        holds_a_reply_ = false;
        return reply_ != nullptr ? 1 + write_reply(*std::exchange(reply_, nullptr)) : 1;
    }

    std::size_t write_reply(Operation& reply) {
        Slot& slot = slots_[reply.descriptor];
        if (slot.waiter(writable) != &reply) return 0;  // It was cancelled.
        if (!attempt_inline(reply)) {
            if ((slot.watched & writable) == 0) queue_change(reply.descriptor);
            return 0;
        }
        slot.waiter(writable) = nullptr;
        reply.complete(reply);
        return 1;
    }

    void fail(Operation*& waiter, std::int64_t result) {
        if (waiter == nullptr) return;
        waiter->result = result;
        failed_.push_back(*std::exchange(waiter, nullptr));
    }

    /// The registration goes at once: it would outlive the close if the descriptor has a duplicate.
    [[gnu::noinline]] bool close(Operation& operation) {
        Slot& slot = slots_[operation.descriptor];
        for (Operation*& waiter : slot.waiters) fail(waiter, -ECANCELED);
        if (slot.watched != 0) watch(operation.descriptor, slot.watched, 0);
        slot = {};
        return operation.attempt();
    }

    std::int64_t watch(int descriptor, Interest before, Interest after) {
        static constexpr std::array changes{"stop watching", "watch reads", "watch writes",
                                            "watch reads and writes"};
        trace_registration(descriptor, changes.at(after));
        return poller_->watch(descriptor, before, after);
    }

    [[gnu::noinline]] void queue_change(int descriptor) {
        if (!std::exchange(slots_[descriptor].queued, true)) changes_.push_back(descriptor);
    }

    void apply_changes() {
        for (const int descriptor : changes_) {
            Slot& slot = slots_[descriptor];
            slot.queued = false;
            Interest wanted = slot.watched & ~std::exchange(slot.unwanted, 0);
            for (const Interest side : {readable, writable})
                wanted |= slot.waiter(side) != nullptr ? side : 0;
            if (wanted == slot.watched) continue;
            const std::int64_t result = watch(descriptor, slot.watched, wanted);
            if (result >= 0) {
                slot.watched = wanted;
            } else {
                for (Operation*& waiter : slot.waiters) fail(waiter, result);
            }
        }
        changes_.clear();
    }

    void note_timer() {
        if (poller_->has_edges()) {
            timer_deadline_ = never;
        } else {
            timer_rang_ = timer_deadline_ != never && timer_deadline_ <= Clock::now();
        }
    }

    /// A timerfd has no timer slack, unlike a poller's own timeout. Setting it also clears it.
    void set_timer(Instant deadline) {
        if (!std::exchange(timer_rang_, false) && timer_will_do(timer_deadline_, deadline)) return;
        timer_deadline_ = deadline;
        itimerspec setting{};
        if (deadline != never)
            setting.it_value = sys::to_timespec(std::max(deadline.time_since_epoch(), Duration(1)));
        const std::int64_t result = sys::call("timerfd_settime", ::timerfd_settime, timer_.get(),
                                              TFD_TIMER_ABSTIME, &setting, nullptr);
        if (result < 0) sys::fatal("timerfd_settime", result);
    }

    std::unique_ptr<Poller> poller_;
    sys::WakeEvent wake_;
    sys::UniqueFd timer_;
    Instant timer_deadline_ = never;
    bool timer_rang_ = false;
    bool busy_ = false;
    bool holds_a_reply_ = false;  ///< Whether a write that starts now becomes `reply_`.
    Operation* reply_ = nullptr;
    std::vector<Slot> slots_;  ///< By descriptor.
    std::vector<int> changes_;
    std::vector<Readiness> ready_;
    Fifo<Operation> failed_;
};

}  // namespace

Result<std::unique_ptr<Driver>> make_reactor(std::unique_ptr<Poller> poller) {
    auto reactor = std::make_unique<Reactor>(std::move(poller));
    if (const Error error = reactor->watch_own_descriptors()) return error;
    return std::unique_ptr<Driver>(std::move(reactor));
}

void check_wait(std::string_view call, std::int64_t result) {
    if (result < 0 && result != -EINTR && result != -ENOMEM && result != -EAGAIN) sys::fatal(call, result);
}

}  // namespace unpark::detail
