#pragma once

#include <concepts>
#include <coroutine>
#include <optional>
#include <type_traits>
#include <utility>

#include "unpark/detail/future_wait.hpp"
#include "unpark/detail/task_header.hpp"
#include "unpark/future.hpp"
#include "unpark/result.hpp"

namespace unpark {

namespace detail {
template <class T>
struct Promise;
}

/// A lazy coroutine: it starts when it is awaited or spawned. Its frame never moves.
/// It can await other Tasks, join handles, Futures, and the library's own waits.
template <class T = void>
class [[nodiscard]] Task {
public:
    using promise_type = detail::Promise<T>;
    using value_type = T;

    explicit Task(std::coroutine_handle<> frame) noexcept : frame_(frame) {}
    Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, {})) {}
    Task& operator=(Task other) noexcept {
        std::swap(frame_, other.frame_);
        return *this;
    }
    ~Task() {
        if (frame_) frame_.destroy();
    }

    /// Hands the frame to whoever runs it.
    std::coroutine_handle<> release() {
        if (!frame_) detail::throw_usage_error("this Task has been started already, or moved from");
        return std::exchange(frame_, {});
    }

private:
    std::coroutine_handle<> frame_;
};

namespace detail {

template <class T>
using ValueOf = std::conditional_t<std::is_void_v<T>, Done, T>;

/// A call, with room for its result.
template <class T>
struct Outcome : Call {
    [[no_unique_address]] std::conditional_t<std::is_void_v<T>, Done, std::optional<ValueOf<T>>> value;

    T take() {
        if (exception) [[unlikely]]
            std::rethrow_exception(std::exchange(exception, nullptr));
        if constexpr (!std::is_void_v<T>) return std::move(*value);
    }
};

/// Awaits a Task. Control goes back to the worker, which resumes the innermost call, so the stack stays flat
/// however deep the chain is and whatever the optimiser does.
template <class T>
struct CallAwaiter : Outcome<T> {
    explicit CallAwaiter(std::coroutine_handle<> callee) { this->frame = callee; }

    bool await_ready() const noexcept { return false; }
    void await_suspend(std::coroutine_handle<> /*caller*/) noexcept {
        this->outer = std::exchange(current.task->innermost, this);
        current.step = Step::called;
    }
    T await_resume() { return this->take(); }
};

/// One of the library's waits. start() returns true if it is over already, and otherwise has parked or
/// deferred the task. finish() gives the result. A cancelled task is refused, unless the type has a member
/// `runs_when_cancelled`. If finish() can throw Cancelled, a `was_cancelled()` may tell so beforehand.
template <class W>
concept Primitive = requires(W& wait, TaskHeader& task) {
    { wait.start(task) } -> std::same_as<bool>;
    wait.finish();
};

template <class W>
bool is_refused(const TaskHeader& task) {
    return !requires { std::remove_reference_t<W>::runs_when_cancelled; } && task.is_cancelled();
}

/// Awaits a Primitive, under the rules that all share: cancellation, and the cooperative budget.
template <class W>
struct PrimitiveAwaiter {
    W wait;

    [[gnu::always_inline]] bool await_ready() {
        TaskHeader& task = *current.task;
        if (is_refused<W>(task)) [[unlikely]]
            throw_cancelled();
        if (!wait.start(task)) return false;
        if (--current.budget > 0) [[likely]]
            return true;
        defer(task);
        return false;
    }
    void await_suspend(std::coroutine_handle<> /*caller*/) const noexcept {}
    decltype(auto) await_resume() { return wait.finish(); }
};

/// Waits as `wait` would, but leaves its finish() to the caller, and gives false in place of throwing
/// Cancelled. A throw takes as long as fifty tasks, and most races have a loser.
template <class W>
struct Quietly {
    static constexpr bool runs_when_cancelled = true;

    explicit Quietly(W& inner) : wait(inner) {}
    bool start(TaskHeader& task) {
        refused = is_refused<W>(task);
        return refused || wait.start(task);
    }
    [[nodiscard]] bool finish() const {
        if constexpr (requires { wait.was_cancelled(); }) return !refused && !wait.was_cancelled();
        return !refused;
    }

    W& wait;
    bool refused = false;
};

struct NoValue {};

/// To be returned from a Task<T>, which then ends as if it had thrown Cancelled.
template <class T>
auto end_cancelled() {
    current.task->innermost->exception = cancellation();
    if constexpr (!std::is_void_v<T>) return NoValue();
}

/// Waits for nothing, but heeds a cancel and the budget.
struct Checkpoint {
    static bool start(TaskHeader& /*task*/) { return true; }
    static void finish() {}
};

template <Future F>
using Polled = typename decltype(std::declval<F&>().poll(std::declval<Context&>()))::value_type;
template <Future F>
using FutureOutput = std::conditional_t<std::is_same_v<Polled<F>, Done>, void, Polled<F>>;

template <Future F>
Task<FutureOutput<F>> poll_until_ready(F& future);

struct PromiseBase : Pooled {
    std::suspend_always initial_suspend() const noexcept { return {}; }
    std::suspend_never final_suspend() const noexcept { return {}; }
    void unhandled_exception() const noexcept {
        current.task->innermost->exception = std::current_exception();
    }

    template <class T>
    static CallAwaiter<T> await_transform(Task<T>&& task) {
        return CallAwaiter<T>(task.release());
    }
    template <class T>
    static CallAwaiter<T> await_transform(Task<T>& task) {
        return CallAwaiter<T>(task.release());
    }
    template <Primitive W>
    static PrimitiveAwaiter<W&> await_transform(W&& wait) {
        return {wait};
    }
    /// For a movable object whose wait is not: it makes the Primitive on demand.
    template <class Source>
        requires requires(Source& source) { source.make_wait(); }
    static auto await_transform(Source&& source) {
        return PrimitiveAwaiter<decltype(source.make_wait())>{source.make_wait()};
    }
    template <Future F>
    static auto await_transform(F&& future) {
        return await_transform(poll_until_ready(future));
    }
};

template <class T>
struct Promise : PromiseBase {
    Task<T> get_return_object() { return Task<T>(std::coroutine_handle<Promise>::from_promise(*this)); }
    template <class Value = T>
        requires std::convertible_to<Value, T> || std::same_as<Value, NoValue>
    void return_value(Value&& value) {
        if constexpr (!std::same_as<Value, NoValue>)
            static_cast<Outcome<T>*>(current.task->innermost)->value.emplace(std::forward<Value>(value));
    }
};

template <>
struct Promise<void> : PromiseBase {
    Task<> get_return_object() { return Task<>(std::coroutine_handle<Promise>::from_promise(*this)); }
    void return_void() const noexcept {}
};

template <Future F>
Task<FutureOutput<F>> poll_until_ready(F& future) {
    FutureWait wake;
    Context context(wake.waker());
    co_await Checkpoint();
    for (;;) {
        auto polled = future.poll(context);
        if (polled) {
            if constexpr (std::is_void_v<FutureOutput<F>>) {
                co_return;
            } else {
                co_return std::move(*polled);
            }
        }
        co_await wake;
    }
}

}  // namespace detail

/// Whatever a Task can await.
template <class A>
concept Awaitable = requires(A& awaitable) { detail::PromiseBase::await_transform(awaitable); };

/// What awaiting it gives.
template <Awaitable A>
using Output = decltype(detail::PromiseBase::await_transform(std::declval<A&>()).await_resume());

namespace detail {

template <class A>
Task<Output<A>> await_in_task(A awaitable) {
    if constexpr (requires { PromiseBase::await_transform(awaitable).wait; }) {
        auto awaiter = PromiseBase::await_transform(awaitable);
        Quietly quietly(awaiter.wait);
        const bool has_ended = co_await quietly;
        if (!has_ended) co_return end_cancelled<Output<A>>();
        co_return awaiter.await_resume();
    } else {
        co_return co_await awaitable;
    }
}

/// g++ 12 destroys a lambda twice if it is made inside a co_await expression and has captures to destroy.
template <class Function>
constexpr void reject_fragile_temporary() {
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ < 13
    static_assert(std::is_lvalue_reference_v<Function> || std::is_trivially_destructible_v<Function>,
                  "g++ 12 would destroy this callable twice. Name it first and pass it as an lvalue, or "
                  "pass its captures as arguments: (function, args...)");
#endif
}

}  // namespace detail

/// Any awaitable as a Task. An rvalue is moved into it; an lvalue is awaited in place, and must outlive it.
template <Awaitable A>
Task<Output<A>> to_task(A&& awaitable) {
    if constexpr (std::is_same_v<A, Task<Output<A>>>) {
        return std::forward<A>(awaitable);
    } else {
        return detail::await_in_task<A>(std::forward<A>(awaitable));
    }
}

}  // namespace unpark
