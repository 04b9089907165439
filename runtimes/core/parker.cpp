#include "unpark/parker.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtimes/core/counted_waker.hpp"
#include "runtimes/core/system_call.hpp"

namespace unpark {

/// A futex. Every change is a read-modify-write, so a park that returns sees what came before any unpark.
struct Parker::Shared : detail::CountedWaker<Shared> {
    enum State : std::uint32_t { empty, unparked, parked };

    void wake() {
        if (state.exchange(unparked) == parked) futex(FUTEX_WAKE_PRIVATE, 1, nullptr);
    }
    std::int64_t futex(int operation, std::uint32_t value, const timespec* until) {
        return detail::sys::call("futex", ::syscall, SYS_futex, &state, operation, value, until, nullptr,
                                 FUTEX_BITSET_MATCH_ANY);
    }

    std::atomic<State> state = empty;
};

Parker::Parker() : shared_(new Shared), waker_(Shared::adopt(shared_)) {}

bool Parker::park_until(Instant deadline) {
    const timespec until = detail::sys::to_timespec(std::max(deadline, Instant()).time_since_epoch());
    auto expected = Shared::empty;
    if (shared_->state.compare_exchange_strong(expected, Shared::parked)) {
        while (shared_->state.load() == Shared::parked) {
            const timespec* limit = deadline == never ? nullptr : &until;
            if (shared_->futex(FUTEX_WAIT_BITSET_PRIVATE, Shared::parked, limit) == -ETIMEDOUT) break;
        }
    }
    return shared_->state.exchange(Shared::empty) == Shared::unparked;
}

}  // namespace unpark
