#include "unpark/detail/future_wait.hpp"

#include "runtimes/core/counted_waker.hpp"

namespace unpark::detail {

/// Whoever takes the state from `parked` resumes the task. No Waker touches the task otherwise, so it may be
/// gone. Every change is a read-modify-write, so the next poll sees what was written before any wake.
struct FutureWait::Shared : CountedWaker<Shared> {
    enum State : std::uint8_t { polling, woken, parked };

    void wake() {
        if (state.exchange(woken) == parked) resume(*task);
    }
    bool change(State from, State to) { return state.compare_exchange_strong(from, to); }

    std::atomic<State> state = polling;
    TaskHeader* task = current.task;
};

FutureWait::FutureWait() : shared_(new Shared), waker_(Shared::adopt(shared_)) {}

bool FutureWait::start(TaskHeader& task) {
    if (shared_->state.load(std::memory_order_relaxed) == Shared::woken) {
        defer(task);  // A Future that wakes itself is yielding.
        return false;
    }
    park(task, *this);
    if (!shared_->change(Shared::polling, Shared::parked)) resume(task);
    return false;
}

void FutureWait::finish() {
    if (interrupted_) throw_cancelled();
    shared_->state.exchange(Shared::polling);
}

void FutureWait::interrupt(Interruption /*why*/) {
    if (!shared_->change(Shared::parked, Shared::polling)) return;
    interrupted_ = true;
    resume(*shared_->task);
}

}  // namespace unpark::detail
