#pragma once

#include <concepts>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "unpark/detail/fiber_context.hpp"
#include "unpark/task.hpp"

/// Stackful tasks: plain functions that wait, at any depth, without being coroutines.
///
///     void greet(unpark::Stream stream) { unpark::fiber::wait(stream.write_all("hello\n")).value(); }
///     unpark::spawn(unpark::fiber::task(greet, std::move(stream)));
namespace unpark::fiber {

/// The size of a fiber's stack, from 16 KiB to 1 GiB. Only the pages that it touches take memory. Below it
/// lie 64 KiB that cannot be touched, so an overflow is a SIGSEGV and not a corruption.
struct StackSize {
    std::size_t bytes = std::size_t{256} << 10U;
};

/// Unwinds a fiber whose runtime shuts down. A `catch (...)` must throw it on.
struct Unwinding {};

/// Suspends the calling fiber until a Task, or any awaitable, is done, and gives what `co_await` would: the
/// value, the exception, or Cancelled. Throws UsageError outside a fiber.
template <Awaitable A>
Output<A> wait(A&& awaitable) {
    detail::FiberContext& fiber = detail::FiberContext::running();
    auto awaiter = detail::PromiseBase::await_transform(awaitable);
    if (!awaiter.await_ready()) {
        awaiter.await_suspend({});
        fiber.suspend();
    }
    return awaiter.await_resume();
}

/// A Task that calls `function(args...)` on a stack of its own, and gives its value or exception. It keeps
/// copies of both. Once it starts, the task that awaits it stays on that worker, so thread-local addresses
/// stay valid. The Task throws std::system_error if no stack can be mapped.
template <class Function, class... Args>
auto task(StackSize stack, Function&& function, Args&&... args) {
    detail::reject_fragile_temporary<Function>();
    return detail::host_fiber(stack.bytes, std::forward<Function>(function), std::forward<Args>(args)...);
}

template <class Function, class... Args>
    requires std::invocable<std::decay_t<Function>, std::decay_t<Args>...>
auto task(Function&& function, Args&&... args) {
    return task(StackSize{}, std::forward<Function>(function), std::forward<Args>(args)...);
}

}  // namespace unpark::fiber
