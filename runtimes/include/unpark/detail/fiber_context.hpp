#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "unpark/task.hpp"

namespace unpark::detail {

/// A guarded stack. Each thread keeps a few for reuse, as mapping one costs several system calls.
class FiberStack {
public:
    explicit FiberStack(std::size_t bytes);
    FiberStack(const FiberStack&) = delete;
    FiberStack& operator=(const FiberStack&) = delete;
    ~FiberStack();

    [[nodiscard]] std::span<std::byte> memory() const { return memory_; }

private:
    std::span<std::byte> memory_;
};

/// A function on its own stack, hosted by a coroutine of the running task.
///
/// The fiber starts each wait itself, just as a coroutine would, and switches to its host. The host then only
/// suspends, and switches back when the worker resumes it. So the scheduler knows nothing of fibers.
class FiberContext {
public:
    using Body = void (*)(void* argument);

    /// Pins the running task.
    FiberContext(std::size_t stack_bytes, Body body, void* argument);
    FiberContext(const FiberContext&) = delete;
    FiberContext& operator=(const FiberContext&) = delete;
    /// Unwinds a fiber that is suspended.
    ~FiberContext();

    /// Throws UsageError outside a fiber, and fiber::Unwinding in one that is being destroyed.
    static FiberContext& running();

    /// For the host. True if the fiber is suspended again, false if it returned. Throws what it threw.
    bool resume();
    /// For the fiber.
    void suspend();

private:
    /// What the C++ ABI keeps for each thread, and each fiber needs for itself.
    struct ExceptionState {
        void* caught = nullptr;
        unsigned uncaught = 0;
    };
    /// Where the side that is not running will go on.
    struct Side {
        void* context = nullptr;
        const void* stack_bottom = nullptr;
        std::size_t stack_bytes = 0;
        void* sanitizer_fiber = nullptr;
    };
    struct Entry;

    void enter() noexcept;
    void switch_sides() noexcept;
    void arrive(void* from, void* fake_stack) noexcept;

    FiberStack stack_;
    Body body_;
    void* argument_;
    Side other_;
    ExceptionState other_exceptions_;
    std::exception_ptr failure_;
    bool suspended_ = false;
    bool finished_ = false;
    bool unwinding_ = false;
};

/// Suspends the host on the wait that its fiber has started.
struct FiberWait {
    static constexpr bool runs_when_cancelled = true;
    static bool start(TaskHeader& /*task*/) { return false; }
    static void finish() {}
};

template <class Function, class... Args, class Value = std::invoke_result_t<Function, Args...>>
Task<Value> host_fiber(std::size_t stack_bytes, Function function, Args... args) {
    std::optional<ValueOf<Value>> value;
    auto body = [&] {
        if constexpr (std::is_void_v<Value>) {
            std::invoke(std::move(function), std::move(args)...);
        } else {
            value.emplace(std::invoke(std::move(function), std::move(args)...));
        }
    };
    FiberContext fiber(stack_bytes, [](void* erased) { (*static_cast<decltype(body)*>(erased))(); }, &body);
    while (fiber.resume()) co_await FiberWait();
    if constexpr (!std::is_void_v<Value>) co_return std::move(*value);
}

}  // namespace unpark::detail
