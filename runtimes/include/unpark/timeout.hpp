#pragma once

#include <system_error>
#include <utility>

#include "unpark/task.hpp"
#include "unpark/time.hpp"

namespace unpark {

namespace detail {

/// How a T comes out of a timeout. `cut_short` says that a wait inside was interrupted.
template <class T>
struct Timed {
    using Type = Result<T>;
    static Type late(ValueOf<T>&& value, bool cut_short) {
        return cut_short ? missed() : on_time(std::move(value));
    }
    static Type on_time([[maybe_unused]] ValueOf<T>&& value) {
        if constexpr (std::is_void_v<T>) {
            return {};
        } else {
            return Type(boost::system::in_place_value, std::move(value));
        }
    }
    static Type missed() { return Type(boost::system::in_place_error, errno_error(ETIMEDOUT)); }
};

template <class T>
struct Timed<Result<T>> {
    using Type = Result<T>;
    static Type late(Type&& result, bool /*cut_short*/) {
        return result.error() == std::errc::operation_canceled ? missed() : std::move(result);
    }
    static Type on_time(Type&& result) { return std::move(result); }
    static Type missed() { return Timed<T>::missed(); }
};

template <>
struct Timed<Transfer> {
    using Type = Transfer;
    static Type late(Transfer transfer, bool /*cut_short*/) {
        if (transfer.error == std::errc::operation_canceled) transfer.error = missed().error;
        return transfer;
    }
    static Type on_time(Transfer transfer) { return transfer; }
    static Type missed() { return {0, errno_error(ETIMEDOUT)}; }
};

template <class A>
Task<typename Timed<Output<A>>::Type> run_until(Instant deadline, A awaitable) {
    using Rule = Timed<Output<A>>;
    require_time();
    const Scope scope(deadline);
    TaskHeader& task = *current.task;
    task.cut_short = false;
    std::optional<ValueOf<Output<A>>> value;
    try {
        if constexpr (std::is_void_v<Output<A>>) {
            co_await awaitable;
            value.emplace();
        } else {
            auto output = co_await awaitable;
            value.emplace(std::move(output));
        }
    } catch (const Cancelled&) {
        if (!scope.has_expired()) throw;
    }
    if (!scope.has_expired()) co_return Rule::on_time(std::move(*value));
    const bool was_cut_short = task.cut_short;
    task.cut_short = false;
    co_return value ? Rule::late(std::move(*value), was_cut_short) : Rule::missed();
}

template <class A>
Task<Output<A>> run_shielded(A awaitable) {
    const Scope scope(Scope::Shield{});
    co_return co_await awaitable;
}

}  // namespace detail

/// Awaits `awaitable`, cancels it at the deadline, and waits for it to end. The error is then `timed_out`,
/// but a result that won the race is delivered. A Result or Transfer keeps its type; any other T becomes
/// Result<T>.
template <Awaitable A>
auto timeout_at(Instant deadline, A&& awaitable) {
    return detail::run_until<A>(deadline, std::forward<A>(awaitable));
}

/// The limit counts from this call.
template <class Rep, class Period, Awaitable A>
auto timeout(std::chrono::duration<Rep, Period> limit, A&& awaitable) {
    return timeout_at(later(now(), limit), std::forward<A>(awaitable));
}

/// Awaits `awaitable` out of reach of cancels and outer timeouts, as clean-up must. Timeouts inside still
/// work.
template <Awaitable A>
Task<Output<A>> shield(A&& awaitable) {
    return detail::run_shielded<A>(std::forward<A>(awaitable));
}

}  // namespace unpark
