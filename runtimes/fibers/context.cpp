#include <cxxabi.h>

#include <boost/context/detail/fcontext.hpp>
#include <cstring>

#include "runtimes/fibers/sanitizers.hpp"
#include "unpark/fiber.hpp"

namespace unpark::detail {
namespace {

// The layer under boost::context::fiber, which also switches stacks when it is made and destroyed, where the
// sanitizers cannot be told.
namespace context = boost::context::detail;

constinit thread_local FiberContext* running_fiber = nullptr;

}  // namespace

struct FiberContext::Entry {
    static void run(context::transfer_t from) noexcept {
        auto& self = *static_cast<FiberContext*>(from.data);
        self.arrive(from.fctx, nullptr);
        try {
            self.body_(self.argument_);
        } catch (...) {
            self.failure_ = std::current_exception();
        }
        self.finished_ = true;
        self.switch_sides();
    }
};

FiberContext::FiberContext(std::size_t stack_bytes, Body body, void* argument)
    : stack_(stack_bytes), body_(body), argument_(argument) {
    current.task->pin(*current.worker);
    const auto memory = stack_.memory();
    other_.context = context::make_fcontext(memory.data() + memory.size(), memory.size(), Entry::run);
    other_.stack_bottom = memory.data();
    other_.stack_bytes = memory.size();
    UNPARK_TSAN(other_.sanitizer_fiber = __tsan_create_fiber(0));
}

FiberContext::~FiberContext() {
    unwinding_ = true;
    if (suspended_) enter();
    UNPARK_TSAN(__tsan_destroy_fiber(other_.sanitizer_fiber));
}

FiberContext& FiberContext::running() {
    if (running_fiber == nullptr) throw_usage_error("fiber::wait() works only inside a fiber::task()");
    if (running_fiber->unwinding_) throw fiber::Unwinding();
    return *running_fiber;
}

// Flat, because the processor mispredicts the return from each frame that is open across a switch.

[[gnu::flatten]] bool FiberContext::resume() {
    enter();
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return suspended_;
}

[[gnu::flatten]] void FiberContext::suspend() {
    suspended_ = true;
    switch_sides();
    suspended_ = false;
    if (unwinding_) throw fiber::Unwinding();
}

/// Runs the fiber until it suspends or ends.
void FiberContext::enter() noexcept {
    const auto swap_exceptions = [this, thread = static_cast<void*>(abi::__cxa_get_globals())] {
        const ExceptionState other = other_exceptions_;
        std::memcpy(static_cast<void*>(&other_exceptions_), thread, sizeof other);
        std::memcpy(thread, &other, sizeof other);
    };
    FiberContext* const outer = std::exchange(running_fiber, this);
    swap_exceptions();
    switch_sides();
    swap_exceptions();
    running_fiber = outer;
}

void FiberContext::switch_sides() noexcept {
    void* fake_stack = nullptr;
    void* const target = other_.context;
    UNPARK_ASAN(__sanitizer_start_switch_fiber(finished_ ? nullptr : &fake_stack, other_.stack_bottom,
                                               other_.stack_bytes));
    UNPARK_TSAN(__tsan_switch_to_fiber(std::exchange(other_.sanitizer_fiber, __tsan_get_current_fiber()), 0));
    void* const from = context::jump_fcontext(target, this).fctx;
    arrive(from, fake_stack);
}

void FiberContext::arrive(void* from, [[maybe_unused]] void* fake_stack) noexcept {
    UNPARK_ASAN(__sanitizer_finish_switch_fiber(fake_stack, &other_.stack_bottom, &other_.stack_bytes));
    other_.context = from;
}

}  // namespace unpark::detail
