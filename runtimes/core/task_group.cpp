#include "unpark/task_group.hpp"

#include "runtimes/core/scheduler.hpp"

namespace unpark {

using detail::current;

/// Holds the join handle's reference to one task of the group.
struct TaskGroup::Child final : Link, detail::Joiner, detail::Pooled {
    Child(TaskGroup& owner, Task<>& work) : group(owner), task(*new detail::Spawned<void>(work)) {
        task.joiner = this;
        task.state.watch_from_the_start();
    }
    Child(const Child&) = delete;
    ~Child() { detail::release(task); }

    void notify() override {
        group.remove(*this);
        delete this;
    }

    TaskGroup& group;
    detail::TaskHeader& task;
};

struct TaskGroup::AllEnded {
    static constexpr bool runs_when_cancelled = true;

    bool start(detail::TaskHeader& task) {
        const std::lock_guard lock(group.mutex_);
        if (group.children_.empty()) return true;
        group.parent_ = &task;
        detail::park(task, group);
        if (task.is_cancelled()) {
            group.interrupted_ = true;
            group.cancel_locked();
        }
        return false;
    }

    void finish() {
        if (group.failure_) std::rethrow_exception(group.failure_);
        if (group.interrupted_) current.task->cut_short = true;
    }

    TaskGroup& group;
};

void TaskGroup::add(Task<>& task, detail::Worker* home, Where where) {
    detail::this_worker();
    auto* child = new Child(*this, task);
    detail::TaskHeader& header = child->task;
    header.spawned_at = where;
    if (home != nullptr) header.pin(*home);
    {
        const std::lock_guard lock(mutex_);
        children_.push_back(*child);
        if (cancelled_) detail::cancel(header);
    }
    detail::launch(header);
}

void TaskGroup::remove(Child& child) {
    std::exception_ptr& exception = child.task.root().exception;
    detail::TaskHeader* parent = nullptr;
    {
        const std::lock_guard lock(mutex_);
        children_.erase(children_.iterator_to(child));
        if (exception && detail::is_a_cancel(exception)) {
            unwound_ = true;
        } else if (exception && !failure_) {
            failure_ = std::exchange(exception, nullptr);  // Later ones are reported as unjoined.
        }
        if (failure_) cancel_locked();
        if (children_.empty()) parent = std::exchange(parent_, nullptr);
    }
    if (parent != nullptr) detail::resume(*parent);
}

void TaskGroup::cancel() {
    const std::lock_guard lock(mutex_);
    cancel_locked();
}

void TaskGroup::cancel_locked() {
    if (std::exchange(cancelled_, true)) return;
    for (Link& link : children_) detail::cancel(static_cast<Child&>(link).task);
}

void TaskGroup::interrupt(detail::Interruption why) {
    const std::lock_guard lock(mutex_);
    interrupted_ = true;
    if (why == detail::Interruption::cancel) return cancel_locked();
    if (parent_ != nullptr) detail::resume(*std::exchange(parent_, nullptr));
}

Task<> TaskGroup::run_body(std::function<Task<>(TaskGroup&)> body) {
    co_await detail::Checkpoint();
    TaskGroup group;
    Task<> first = body(group);
    group.add(first, current.task->home());
    AllEnded ended{group};
    co_await ended;
    if (group.interrupted_ && group.unwound_) detail::throw_cancelled();
}

}  // namespace unpark
