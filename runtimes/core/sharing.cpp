// Which of its tasks a worker offers to the others, and how it takes them back.

#include "runtimes/core/worker.hpp"

namespace unpark::detail {

/// The first task of a turn. While a worker is idle, nested tasks on offer are left for it.
TaskHeader* Worker::first_shared_task(bool is_fair_turn) {
    const bool serves_offers = !queue_.has_nested() || offered.holds_any_of(offers_to_last_unnested_) ||
                               (is_fair_turn && thief.idle_workers() == 0);
    return serves_offers ? next_shared_task() : pinned_.pop();
}

/// Takes turns between the pinned tasks and those that are on offer or have depth 0.
TaskHeader* Worker::next_shared_task() {
    pinned_first_ = !pinned_first_;
    if (pinned_first_ && !pinned_.empty()) return pinned_.pop();
    TaskHeader* overflow = queue_.pop_unnested();
    TaskHeader* task = offered.pop();
    if (task == nullptr) return overflow != nullptr ? overflow : pinned_.pop();
    if (overflow != nullptr && !offer(*overflow)) queue_.push_front(*overflow);
    return task;
}

/// A nested task is offered only to an idle worker, and only along with its siblings or for lack of
/// shallower nested ones. Otherwise a tree would run breadth first until a thief came.
inline bool Worker::stays_private(const TaskHeader& task) const {
    if (task.depth == 0) return false;
    const std::uint32_t idle = thief.idle_workers();
    return idle == 0 || (offered_depth_ != 0 && task.depth > offered_depth_ && offered.size() >= idle);
}

void Worker::place(TaskHeader& task) {
    if (stage == Stage::stopped) return discard(task);
    if (stage == Stage::stopping || task.home() == this) return pinned_.push_back(task);
    if (task.is_pinned) {
        strike_off(task);
        task.home()->send(task);
    } else if (stays_private(task) || !offer(task)) {
        queue_.push_back(task);
    }
}

[[gnu::noinline]] bool Worker::offer(TaskHeader& task) {
    const bool was_empty = offered.is_empty();
    strike_off(task);
    offered_depth_ = task.depth;  // Once it is pushed, the task may be another worker's.
    if (!offered.push(&task)) return false;
    if (offered_depth_ == 0) offers_to_last_unnested_ = offered.pushed();
    if (was_empty) thief.ensure_watcher();
    return true;
}

/// Offers the shallowest task, which has the most work beneath it.
void Worker::offer_surplus() {
    TaskHeader* task = queue_.pop_shallowest();
    if (task != nullptr && !offer(*task)) queue_.push_front(*task);
}

}  // namespace unpark::detail
