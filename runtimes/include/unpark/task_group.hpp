#pragma once

#include <boost/intrusive/list.hpp>
#include <functional>
#include <mutex>

#include "unpark/spawn.hpp"

namespace unpark {

/// Tasks that end before the scope that started them does. The first exception cancels the rest and is thrown
/// from that scope; so does a cancel of the task that waits there. See with_task_group().
class TaskGroup final : detail::Wait {
public:
    TaskGroup(const TaskGroup&) = delete;
    TaskGroup& operator=(const TaskGroup&) = delete;

    /// From any task of the group. A finished child costs no memory.
    void spawn(Task<> task, Where where = Where::current()) { add(task, nullptr, where); }
    /// Cancels every task of the group, those spawned later too. The scope then ends normally.
    void cancel();

    /// What with_task_group() calls.
    static Task<> run_body(std::function<Task<>(TaskGroup&)> body);

private:
    struct Child;
    struct AllEnded;
    using Hook = boost::intrusive::list_base_hook<>;
    struct Link : Hook {};

    TaskGroup() = default;
    void add(Task<>& task, detail::Worker* home, Where where = {});
    void remove(Child& child);
    void cancel_locked();
    void interrupt(detail::Interruption why) override;

    std::mutex mutex_;
    boost::intrusive::list<Link, boost::intrusive::constant_time_size<false>> children_;
    detail::TaskHeader* parent_ = nullptr;
    std::exception_ptr failure_;
    bool cancelled_ = false;
    bool interrupted_ = false;
    bool unwound_ = false;  ///< A child ended with Cancelled.
};

/// Runs `body(group, args...)`, which returns Task<>, as a group's first task, and waits for all its tasks.
/// The body may end before its children, so what they borrow belongs outside it.
template <class Body, class... Args>
Task<> with_task_group(Body&& body, Args&&... args) {
    detail::reject_fragile_temporary<Body>();
    return TaskGroup::run_body([body = std::forward<Body>(body), ... args = std::forward<Args>(args)](
                                   TaskGroup& group) mutable { return std::invoke(body, group, args...); });
}

}  // namespace unpark
