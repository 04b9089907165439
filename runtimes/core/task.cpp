// A task's life outside the run queue: its start, joins, cancels and end.

#include <cstdio>

#include "runtimes/core/scheduler.hpp"
#include "unpark/parker.hpp"
#include "unpark/spawn.hpp"

namespace unpark {
namespace {

void print_unjoined(const std::exception_ptr& exception) {
    try {
        std::rethrow_exception(exception);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "unpark: a task that nobody joined threw: %s\n", error.what());
    } catch (...) {
        std::fputs("unpark: a task that nobody joined threw an exception of an unknown type\n", stderr);
    }
}

constinit std::atomic<UnjoinedHandler> unjoined_handler = print_unjoined;

}  // namespace

UnjoinedHandler set_unjoined_handler(UnjoinedHandler handler) {
    return unjoined_handler.exchange(handler != nullptr ? handler : print_unjoined);
}

namespace detail {
namespace {

/// Made before main(), so that a cancel needs no memory.
[[maybe_unused]] const std::exception_ptr& first_cancellation = cancellation();

constexpr const char* joined_twice = "a task can be joined from only one place at a time";

/// Carries a cancel to a worker on which the task may be parked.
struct CancelNotice : Message, Pooled {
    explicit CancelNotice(TaskHeader& target) : Message{nullptr, on_delivery}, task(target) {
        task.state.retain();
    }
    CancelNotice(const CancelNotice&) = delete;
    ~CancelNotice() { release(task); }

    static void on_delivery(Message& message, Worker& worker) {
        const std::unique_ptr<CancelNotice> notice(static_cast<CancelNotice*>(&message));
        worker.interrupt_cancelled(notice->task);
    }

    TaskHeader& task;
};

Worker& adopt(TaskHeader& task) {
    if (current.worker == nullptr) [[unlikely]] {
        discard(task);
        throw_usage_error("spawn() needs a runtime: call it from a task, or use Handle::spawn()");
    }
    task.generation = current.task != nullptr ? current.task->generation + 1 : 0;
    task.depth = current.spawn_depth;
    return *current.worker;
}

}  // namespace

void launch(TaskHeader& task) { adopt(task).schedule(task); }

void launch_pinned(TaskHeader& task) {
    Worker& worker = adopt(task);
    task.pin(pin_here());
    worker.schedule(task);
}

void discard(TaskHeader& task) {
    // A call lives in the frame of the one outside it, so the innermost goes first, and nothing recurses.
    while (Call* call = task.innermost) {
        task.innermost = call->outer;
        call->frame.destroy();
    }
    task.root().exception = cancellation();
    finish(task);
}

void report_unjoined(const std::exception_ptr& exception) noexcept { unjoined_handler.load()(exception); }

void destroy(TaskHeader& task) noexcept {
    const std::exception_ptr& exception = task.root().exception;
    if (exception && !is_a_cancel(exception)) [[unlikely]]
        report_unjoined(exception);
    delete &task;
}

const std::exception_ptr& cancellation() {
    // Never destroyed, as a static Runtime may shut down after it.
    static const auto* const shared = new std::exception_ptr(std::make_exception_ptr(Cancelled()));
    return *shared;
}

bool is_a_cancel(const std::exception_ptr& exception) noexcept {
    if (exception == cancellation()) return true;
    try {
        std::rethrow_exception(exception);
    } catch (const Cancelled&) {
        return true;
    } catch (...) {
        return false;
    }
}

void cancel(TaskHeader& task) {
    if (!task.state.begin_cancel()) return;
    const auto& workers = task.anchor.load(std::memory_order_relaxed)->scheduler.workers;
    Worker* here = current.worker;
    const bool is_here = here != nullptr && (task.parked_on.load(std::memory_order_relaxed) == here ||
                                             (workers.size() == 1 && workers.front().get() == here));
    // A cancel that comes of an interruption goes by mail, so that a long chain of joins does not recurse.
    if (is_here && !here->is_interrupting) {
        task.state.end_cancel();
        return here->interrupt_cancelled(task);
    }
    // The task may be between workers. One that has read the notice sees the request when the task comes.
    for (const auto& worker : workers) {
        if (is_here && worker.get() != here) continue;
        auto* notice = new CancelNotice(task);
        if (!worker->post(*notice)) delete notice;
    }
    task.state.end_cancel();
}

bool JoinWait::watch(TaskHeader& task) {
    if (&task == &child_) throw_usage_error("a task cannot join itself");
    if (child_.state.is_watched()) throw_usage_error(joined_twice);
    parent_ = &task;
    child_.joiner = this;
    park(task, *this);
    if (!child_.state.watch()) {
        current.worker->wake_joiner(task);
    } else if (task.is_cancelled()) [[unlikely]] {
        cancel(child_);
    }
    return false;
}

void JoinWait::notify() {
    if (parent_->parked_on.load(std::memory_order_relaxed) != current.worker) return resume(*parent_);
    current.worker->wake_joiner(*parent_);
}

void JoinWait::interrupt(Interruption why) {
    if (why == Interruption::cancel) {
        parent_->cut_short = true;
        cancel(child_);
    } else if (child_.state.unwatch()) {
        resume(*parent_);
    }
}

void block_until_finished(TaskHeader& task) {
    if (task.state.is_finished()) return;
    if (current.worker != nullptr) throw_usage_error("JoinHandle::get() would block a worker: use co_await");
    if (task.state.is_watched()) throw_usage_error(joined_twice);
    struct Sleeper final : Joiner {
        // By a copy, as the sleeper may be gone before the wake returns.
        void notify() override { Waker(parker.waker()).wake(); }
        Parker parker;
    } sleeper;
    task.joiner = &sleeper;
    if (task.state.watch()) sleeper.parker.park();
}

void throw_cancelled() { std::rethrow_exception(cancellation()); }

void throw_usage_error(const char* what) { throw UsageError(what); }

Error cut_short() {
    current.task->cut_short = true;
    return errno_error(ECANCELED);
}

Scope::Scope(Instant deadline)
    : task_(*current.task), outer_(std::exchange(task_.scope, this)), deadline_(deadline) {
    Scope* inherited = outer_ != nullptr ? outer_->earliest_ : nullptr;
    earliest_ =
        inherited != nullptr && (inherited->expired_ || inherited->deadline_ <= deadline) ? inherited : this;
    shielded_ = outer_ != nullptr && outer_->shielded_;
}

Scope::Scope(Shield /*shield*/)
    : task_(*current.task), outer_(std::exchange(task_.scope, this)), shielded_(true) {}

Scope::~Scope() { task_.scope = outer_; }

void Scope::expire() {
    earliest_->expired_ = true;
    current.worker->interrupt_cancelled(task_);
}

}  // namespace detail
}  // namespace unpark
