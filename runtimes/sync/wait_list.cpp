#include "unpark/detail/wait_list.hpp"

#include <thread>

namespace unpark::detail {
namespace {

constexpr int first_backoff_pauses = 4;
constexpr int last_backoff_pauses = 256;

void relax() {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("isb");
#else
    std::atomic_signal_fence(std::memory_order_seq_cst);
#endif
}

}  // namespace

void SpinLock::lock_contended() noexcept {
    const auto acquired = [this] {
        return !held_.load(std::memory_order_relaxed) && !held_.exchange(true, std::memory_order_acquire);
    };
    // Backing off lets the holder do several operations while the cache line is its own.
    for (int pauses = first_backoff_pauses; pauses <= last_backoff_pauses; pauses *= 2) {
        for (int i = 0; i < pauses; ++i) relax();
        if (acquired()) return;
    }
    // The holder has lost its CPU. A yield would not give it back if this thread has the higher priority.
    while (!acquired()) std::this_thread::sleep_for(std::chrono::microseconds(1));
}

void Waiter::interrupt(Interruption /*why*/) {
    if (verdict() != Verdict::queued) return;
    Critical section(lock_);
    if (verdict() != Verdict::queued) return;
    section.dismiss(*this, Verdict::interrupted);
    on_leave(section);
}

Error Waiter::error() const {
    if (verdict() == Verdict::interrupted) return cut_short();
    return verdict() == Verdict::closed ? Error(Errc::closed) : errno_error(EWOULDBLOCK);
}

}  // namespace unpark::detail
