#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "unpark/clock.hpp"
#include "unpark/operation.hpp"
#include "unpark/result.hpp"

namespace unpark {

/// A back end: how one worker starts I/O and sleeps. Only wake() is called from other threads.
///
/// A descriptor has at most one reading and one writing operation with the Driver. Every started operation
/// ends exactly once: start() returns true, or dispatch() calls its `complete`. All have ended before the
/// Driver is destroyed, but descriptors may still be attached, and it leaves those open.
class Driver {
public:
    struct Abilities {
        bool files = false;               ///< It takes file operations. Otherwise they go to the pool.
        bool counts_system_calls = true;  ///< Each of its own goes through count_system_call().
    };

    /// The deadline of a wait that must not sleep.
    static constexpr Instant at_once = Instant::min();

    virtual ~Driver() = default;

    [[nodiscard]] virtual Abilities abilities() const { return {}; }
    /// Called on the worker's thread before anything else. A second call means that the runtime is being
    /// destroyed on another thread, and only cancels and closes will follow.
    virtual void enter() {}
    /// Called before the first operation on a descriptor, which is non-blocking. A `close` undoes it.
    virtual Error attach(int descriptor, DescriptorKind kind) = 0;
    /// True if the operation has ended already, with its result set.
    virtual bool start(Operation& operation) = 0;
    /// A request. The operation still ends through dispatch(), with -ECANCELED or with its real result.
    virtual void cancel(Operation& operation) = 0;
    /// Submits what is queued, then sleeps until there is something to dispatch, until wake(), or until the
    /// deadline, which may be `at_once` or `never`. It may return early.
    virtual void wait(Instant deadline) = 0;
    /// Completes the operations that have ended, and returns how many. They may start and cancel others.
    virtual std::size_t dispatch() = 0;
    /// Ends the current wait(), or else the next.
    virtual void wake() = 0;
};

/// Adds one to the current worker's count.
void count_system_call();

/// Sizes of the queues. Each is a power of two. Nothing is lost when one fills up.
struct Limits {
    unsigned ring_entries = 1024;  ///< io_uring's submission queue.
    unsigned ring_buffers = 1024;  ///< The most receive buffers that a ring holds. It starts with a few.
    unsigned run_queue = 4096;     ///< Tasks that a worker can offer to others.
};

/// Makes one worker's Driver.
using DriverFactory = std::function<Result<std::unique_ptr<Driver>>(const Limits&)>;

/// The built-in back ends.
std::span<const std::string_view> backend_names();
Result<std::unique_ptr<Driver>> make_driver(std::string_view name, const Limits& limits = {});

}  // namespace unpark
