#pragma once

#include <csignal>
#include <initializer_list>
#include <memory>

#include "unpark/task.hpp"

namespace unpark {

/// Turns process signals into values that a task awaits. It may be made at any time and on any thread, inside
/// a runtime or not, as it blocks no signal and does not mind which thread the kernel picks.
///
/// Every listener hears each of its signals. A signal's old disposition returns when its last listener goes.
class Signals {
public:
    /// `invalid_argument` for no signal, for one that cannot be caught, and for a fault such as SIGSEGV.
    static Result<Signals> listen(std::initializer_list<int> numbers);

    /// Waits for a signal that came since listen(), and gives its number. Repeats of one that has not been
    /// taken yet count as one. For one task at a time. A cancel loses none.
    Task<Result<int>> next();

    struct Listener;

private:
    struct Remove {
        void operator()(Listener* listener) const noexcept;
    };
    Signals() = default;

    std::unique_ptr<Listener, Remove> listener_;
};

}  // namespace unpark
