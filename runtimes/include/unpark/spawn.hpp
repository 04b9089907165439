#pragma once

#include <exception>
#include <memory>
#include <source_location>
#include <utility>

#include "unpark/task.hpp"

namespace unpark {

/// The place that spawns a task, which names the task in a trace.
using Where = std::source_location;

namespace detail {

template <class T>
struct Spawned final : TaskHeader {
    static_assert(alignof(ValueOf<T>) <= __STDCPP_DEFAULT_NEW_ALIGNMENT__, "frames are not over-aligned");

    explicit Spawned(Task<T>& task) {
        outcome.frame = task.release();
        innermost = &outcome;
    }
    Call& root() override { return outcome; }

    Outcome<T> outcome;
};

/// Queues a new task on the current worker. Throws UsageError outside a runtime, and frees the task.
void launch(TaskHeader& task);
void launch_pinned(TaskHeader& task);
/// Blocks a thread that is outside every runtime until the task has finished.
void block_until_finished(TaskHeader& task);

class JoinWait : Wait, Joiner {
public:
    static constexpr bool runs_when_cancelled = true;

    explicit JoinWait(TaskHeader& child) : child_(child) {}
    bool start(TaskHeader& task) { return child_.state.is_finished() || watch(task); }

private:
    bool watch(TaskHeader& task);
    void notify() override;
    void interrupt(Interruption why) override;

    TaskHeader& child_;
    TaskHeader* parent_ = nullptr;
};

}  // namespace detail

/// Refers to a spawned task. Awaiting it gives the task's value or throws its exception, once. If the
/// awaiting task is cancelled, it cancels this one and goes on waiting. Destroying the handle detaches the
/// task. It may be moved to any thread, and may outlive the runtime.
template <class T = void>
class JoinHandle {
public:
    JoinHandle() = default;
    explicit JoinHandle(detail::Spawned<T>& task) noexcept : task_(&task) {}
    JoinHandle(JoinHandle&& other) noexcept : task_(std::exchange(other.task_, nullptr)) {}
    JoinHandle& operator=(JoinHandle other) noexcept {
        std::swap(task_, other.task_);
        return *this;
    }
    ~JoinHandle() { detach(); }

    /// Lets the task run on alone.
    void detach() noexcept {
        if (task_ != nullptr) detail::release(*std::exchange(task_, nullptr));
    }
    /// Asks the task to stop: its wait is interrupted, and the next one throws Cancelled.
    void cancel() const {
        if (task_ != nullptr) detail::cancel(*task_);
    }
    [[nodiscard]] bool is_finished() const { return task_ == nullptr || task_->state.is_finished(); }

    /// Joins by blocking. For threads outside every runtime.
    T get() {
        detail::block_until_finished(header());
        return take();
    }

    auto make_wait() {
        struct Join final : detail::JoinWait {
            explicit Join(JoinHandle& owner) : JoinWait(owner.header()), handle(owner) {}
            T finish() { return handle.take(); }
            JoinHandle& handle;
        };
        return Join(*this);
    }

private:
    detail::TaskHeader& header() const {
        if (task_ == nullptr) detail::throw_usage_error("this JoinHandle has been joined, detached or moved");
        return *task_;
    }
    [[gnu::always_inline]] T take() {
        // Not detach(): with the type known and no exception left to report, this inlines.
        const auto release = [](detail::Spawned<T>* task) {
            if (task->state.release()) delete task;
        };
        const std::unique_ptr<detail::Spawned<T>, decltype(release)> joined(std::exchange(task_, nullptr));
        return joined->outcome.take();
    }

    detail::Spawned<T>* task_ = nullptr;
};

namespace detail {

template <Awaitable A, class Launch>
inline JoinHandle<Output<A>> spawn_with(A&& awaitable, Where where, Launch&& launch_task) {
    auto task = to_task(std::forward<A>(awaitable));
    auto* header = new Spawned<Output<A>>(task);
    header->spawned_at = where;
    JoinHandle<Output<A>> handle(*header);
    launch_task(*header);
    return handle;
}

struct Yield {
    static bool start(TaskHeader& task) {
        defer(task);
        return false;
    }
    static void finish() {}
};

}  // namespace detail

/// Runs a Task, or any awaitable, concurrently on the current runtime. Any worker may take it.
template <Awaitable A>
JoinHandle<Output<A>> spawn(A&& awaitable, Where where = Where::current()) {
    return detail::spawn_with(std::forward<A>(awaitable), where, [](auto& task) { detail::launch(task); });
}

/// The same, but the new task and the calling one stay on this worker for good, so they can share state.
template <Awaitable A>
JoinHandle<Output<A>> spawn_local(A&& awaitable, Where where = Where::current()) {
    return detail::spawn_with(std::forward<A>(awaitable), where, detail::launch_pinned);
}

/// Lets other tasks, timers and I/O run, and continues in the next turn of the loop.
[[nodiscard]] inline detail::Yield yield() { return {}; }

/// Whether the running task has been cancelled, or is past the deadline of a timeout().
inline bool is_cancelled() { return detail::current.task != nullptr && detail::current.task->is_cancelled(); }

/// Called with an exception that ended a task and that nobody joined, on any thread. Cancelled is left out.
using UnjoinedHandler = void (*)(const std::exception_ptr&);
/// Replaces the process's handler and returns the old one. The first prints to standard error.
UnjoinedHandler set_unjoined_handler(UnjoinedHandler handler);

}  // namespace unpark
