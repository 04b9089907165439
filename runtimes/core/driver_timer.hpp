#pragma once

#include "unpark/clock.hpp"

namespace unpark::detail {

/// Whether a Driver's timer can stay as it is for a wait until `deadline`. One that is set too early is left
/// to ring, which saves a call for each wait while timeouts keep moving later.
inline bool timer_will_do(Instant set_for, Instant deadline) {
    return deadline == never ? set_for == never : set_for <= deadline;
}

}  // namespace unpark::detail
