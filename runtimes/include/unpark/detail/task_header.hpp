#pragma once

#include <atomic>
#include <boost/intrusive/list_hook.hpp>
#include <coroutine>
#include <cstdint>
#include <exception>
#include <source_location>
#include <utility>

#include "unpark/detail/block_pool.hpp"
#include "unpark/detail/task_state.hpp"
#include "unpark/detail/timer_entry.hpp"
#include "unpark/result.hpp"

namespace unpark::detail {

class Worker;
struct TaskHeader;

/// One running coroutine of a task. A task is a chain of these, from the innermost outwards.
struct Call {
    std::coroutine_handle<> frame;
    Call* outer = nullptr;
    std::exception_ptr exception;
};

/// Something for a worker to do on its own thread.
struct Message {
    Message* next;
    void (*deliver)(Message&, Worker&);
};

enum class Interruption : std::uint8_t { cancel, shutdown };

/// What a parked task waits for. Every wait ends with exactly one resume(), from any thread.
class Wait {
public:
    /// Asks the wait to end early. Runs on the worker where the task is parked, perhaps more than once, and
    /// perhaps when the resume() is already on its way. After `shutdown` the task will not run again, and
    /// the wait must not depend on other tasks.
    virtual void interrupt(Interruption why) = 0;

protected:
    ~Wait() = default;
};

/// A wait with a timer, which is disarmed when the wait ends.
class TimedWait : public Wait, public TimerEntry {
protected:
    ~TimedWait() = default;
};

/// Told once, on the task's thread, that a task has finished.
class Joiner {
public:
    virtual void notify() = 0;

protected:
    ~Joiner() = default;
};

/// A stretch of a task that has a deadline, or that is shielded from cancellation. The deadline is armed
/// only while the task is parked, so it follows the task from worker to worker.
class Scope final : public TimerEntry {
public:
    struct Shield {};

    /// Each enters the scope in the running task.
    explicit Scope(Instant deadline);
    explicit Scope(Shield shield);
    ~Scope();

    [[nodiscard]] bool has_expired() const { return expired_; }
    /// Whether this scope's deadline, or an outer one that reaches into it, has passed.
    [[nodiscard]] bool is_overdue() const { return earliest_ != nullptr && earliest_->expired_; }
    [[nodiscard]] bool is_shielded() const { return shielded_; }
    [[nodiscard]] Instant deadline() const {
        return earliest_ == nullptr || earliest_->expired_ ? never : earliest_->deadline_;
    }
    void expire() override;

private:
    TaskHeader& task_;
    Scope* outer_;
    Scope* earliest_ = nullptr;
    Instant deadline_ = never;
    bool shielded_ = false;
    bool expired_ = false;
};

/// Why a coroutine handed control back to its worker.
enum class Step : std::uint8_t { returned, called, suspended, departing };

/// What runs on this thread.
struct Current {
    Worker* worker = nullptr;
    TaskHeader* task = nullptr;
    int budget = 0;  ///< How many more waits may finish at once before the task must yield.
    Step step = Step::returned;
    std::uint8_t spawn_depth = 0;
};
inline constinit thread_local Current current;

/// A spawned task, apart from its frames. It outlives them, and the runtime, while a join handle holds it.
/// Apart from `state`, `joiner`, `anchor` and `parked_on`, only the worker that holds the task touches it.
struct TaskHeader : Message, Pooled {
    using Hook =
        boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;

    /// A task joins its worker's roster when it first parks there, and stays until it leaves or ends.
    enum class Progress : std::uint8_t { fresh, started, on_roster };

    TaskHeader() {}  // NOLINT(modernize-use-equals-default): leaves the links unset, as spawning is hot.
    virtual ~TaskHeader() = default;
    /// The outermost call, which receives the task's outcome.
    virtual Call& root() = 0;

    /// Whether a wait that starts now is refused.
    [[nodiscard]] bool is_cancelled() const {
        if (scope == nullptr) return state.is_cancelled();
        return scope->is_overdue() || (!scope->is_shielded() && state.is_cancelled());
    }

    /// The worker that it is pinned to, or null.
    [[nodiscard]] Worker* home() const {
        return is_pinned ? anchor.load(std::memory_order_relaxed) : nullptr;
    }
    /// Pins it for good, unless it is pinned already.
    void pin(Worker& worker) {
        if (!std::exchange(is_pinned, true)) anchor.store(&worker, std::memory_order_relaxed);
    }

    TaskState<> state;
    std::uint8_t depth = 0;  ///< Its level in the run queue.
    Progress progress = Progress::fresh;
    bool is_pinned = false;
    bool cut_short : 1 = false;  ///< A wait has returned `operation_canceled`.
    bool used_socket : 1 = false;
    bool wait_is_timed : 1 = false;
    std::uint8_t spare_bits : 5 = 0;  ///< Named and set, so that a spawn writes the byte without reading it.
    Call* innermost = nullptr;
    Scope* scope = nullptr;
    /// Its home if it is pinned, and otherwise any worker of its runtime, which a cancel finds through it.
    std::atomic<Worker*> anchor = current.worker;
    std::atomic<Worker*> parked_on = nullptr;
    std::uint64_t generation;  ///< One more than its spawner's. Shutdown destroys the youngest first.
    Wait* wait;
    Joiner* joiner;
    Hook roster_hook;
    std::source_location spawned_at;  ///< Names it in a trace.
};

/// Suspends the running task on `wait`. Call it before any other thread can see the wait.
void park(TaskHeader& task, Wait& wait);
inline void park_timed(TaskHeader& task, TimedWait& wait) {
    task.wait_is_timed = true;
    park(task, wait);
}
/// Ends a parked task's wait, from any thread. The task runs later, never inside this call.
void resume(TaskHeader& task);
/// Suspends the running task until the next turn of the loop.
void defer(TaskHeader& task);
/// Asks a task to stop, from any thread that holds a reference to it.
void cancel(TaskHeader& task);
/// Frees a header that nothing refers to, and reports an exception that nobody took.
void destroy(TaskHeader& task) noexcept;

inline void release(TaskHeader& task) noexcept {
    if (task.state.release()) destroy(task);
}

/// The Cancelled that the library throws. There is only one, so that it is recognised without a throw.
const std::exception_ptr& cancellation();
bool is_a_cancel(const std::exception_ptr& exception) noexcept;
[[noreturn]] void throw_cancelled();
[[noreturn]] void throw_usage_error(const char* what);
/// `operation_canceled`, for an interrupted wait to return to the running task.
Error cut_short();

}  // namespace unpark::detail
