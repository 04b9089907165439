#pragma once

#include "unpark/clock.hpp"
#include "unpark/future.hpp"

namespace unpark {

/// Puts a plain thread to sleep until it is unparked. An unpark that comes first is kept; several count as
/// one.
class Parker {
public:
    Parker();
    Parker(const Parker&) = delete;
    Parker& operator=(const Parker&) = delete;

    /// For one thread at a time.
    void park() { park_until(never); }
    /// False if the deadline came first.
    bool park_until(Instant deadline);
    /// From any thread.
    void unpark() const { waker_.wake_by_ref(); }
    /// Unparks when woken. Its copies may outlive the Parker.
    [[nodiscard]] const Waker& waker() const { return waker_; }

private:
    struct Shared;
    Shared* shared_;
    Waker waker_;
};

}  // namespace unpark
