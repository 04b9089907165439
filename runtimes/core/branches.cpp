#include "unpark/detail/branches.hpp"

#include "runtimes/core/scheduler.hpp"

namespace unpark::detail {

Branch::~Branch() {
    if (task_ == nullptr) return;
    if (all_ == nullptr) discard(*task_);
    if (drop_value_ != nullptr) drop_value_(*task_);
    release(*task_);
}

void Branch::notify() { all_->count_off(*this); }

[[gnu::flatten]] bool Branches::start(TaskHeader& task) {
    if (branches_.empty()) return true;
    // Chosen as for a socket's first operation, since the branches will bind their sockets where they run.
    Worker& home = current.worker->scheduler.home_for_sockets(task);
    for (Branch& branch : branches_) {
        branch.all_ = this;
        TaskHeader& child = *branch.task_;
        child.pin(home);
        child.joiner = &branch;
        child.state.watch_from_the_start();
        // In a race it runs even if it has lost, so that it cancels and joins a task that it was given.
        if (until_ == Until::one_ends) child.progress = TaskHeader::Progress::started;
    }
    parent_ = &task;
    park(task, *this);
    for (const Branch& branch : branches_) launch(*branch.task_);
    return false;
}

void Branches::count_off(Branch& branch) {
    TaskHeader& child = *branch.task_;
    std::exception_ptr& exception = child.root().exception;
    used_socket_ |= child.used_socket;
    if (!exception && winner_ == branches_.size()) {
        winner_ = static_cast<std::size_t>(&branch - branches_.data());
    } else if (exception && !failure_ && !is_a_cancel(exception)) {
        failure_ = std::exchange(exception, nullptr);  // Later ones are reported as unjoined.
    }
    if (--running_ != 0) {
        if ((failure_ || until_ == Until::one_ends) && !std::exchange(is_decided_, true)) cancel_all();
    } else if (parent_ != nullptr) {
        if (used_socket_) parent_->pin(*child.home());  // Before the wake, which then takes it there.
        resume(*std::exchange(parent_, nullptr));
    }
}

void Branches::cancel_all() const {
    for (const Branch& branch : branches_) cancel(*branch.task_);
}

/// No branch runs during a shutdown, so `parent_` is free to touch then.
void Branches::interrupt(Interruption why) {
    interrupted_ = true;
    if (why == Interruption::cancel) return cancel_all();
    if (parent_ != nullptr) resume(*std::exchange(parent_, nullptr));
}

std::size_t Branches::finish() {
    if (used_socket_) current.task->used_socket = true;
    if (failure_) std::rethrow_exception(failure_);
    if (interrupted_) current.task->cut_short = true;
    return winner_;
}

}  // namespace unpark::detail
