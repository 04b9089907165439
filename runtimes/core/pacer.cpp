#include "runtimes/core/pacer.hpp"

#include <algorithm>

namespace unpark::detail {

/// Spins after work, for a time that halves when it runs out, and is restored by a gap that it would bridge.
Pacer::Action Pacer::spin_or_park(Instant now, bool busy) {
    if (busy) {
        if (now - since_ < longest_spin) spin_ = longest_spin;
        since_ = now;
        return Action::poll;
    }
    if (last_ == Action::park) return Action::park;
    spun_ += now - last_at_;
    if (now - since_ < spin_) return Action::poll;
    spin_ /= 2;
    return Action::park;
}

/// Starts to nap once several events come within one budget, and stops when a nap gathers fewer than two.
Pacer::Action Pacer::nap_or_park(Instant now, bool busy, std::uint64_t arrivals) {
    const std::uint64_t gathered = arrivals - arrivals_before_;
    const auto start_counting = [&] {
        since_ = now;
        arrivals_before_ = arrivals;
    };

    if (!napping_) {
        if (now - since_ > budget_) {
            start_counting();
        } else if (gathered > 2) {
            start_counting();
            napping_ = ++busy_stretches_ >= patience_;
            has_napped_ = false;
        }
        return napping_ ? Action::poll : Action::park;
    }

    if (last_ == Action::nap) {
        if (gathered < 2) {
            napping_ = false;
            busy_stretches_ = 0;
            patience_ = std::min(patience_ * 2, longest_patience);
            start_counting();
            return Action::park;
        }
        if (has_napped_) patience_ = 1;
        has_napped_ = true;
    }
    // What the last turn queued, such as replies, goes out before the nap.
    if (busy) return Action::poll;
    start_counting();
    return Action::nap;
}

}  // namespace unpark::detail
