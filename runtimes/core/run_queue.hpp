#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "runtimes/core/fifo.hpp"
#include "unpark/detail/task_header.hpp"

namespace unpark::detail {

/// The runnable tasks that only their worker sees: a queue for each depth, served deepest first.
///
/// A task spawned during its spawner's first run is one deeper than the spawner, and a task that waits for a
/// child keeps its depth. So a fork-join tree runs depth first, in little memory, while siblings start in the
/// order of spawning. Everything else has depth 0. The depth wraps to 0, so a chain of spawns starves nobody.
class RunQueue {
public:
    static constexpr std::uint8_t depths = 32;

    [[nodiscard]] bool empty() const { return top_.empty() && below_ == 0; }
    [[nodiscard]] bool has_nested() const { return (top_depth_ != 0 && !top_.empty()) || below_ > 1; }

    /// Whether tasks wait at a shallower depth than the one that is being served.
    [[nodiscard]] bool is_layered() const { return below_ != 0; }

    void push_back(TaskHeader& task) {
        if (task.depth == top_depth_) [[likely]]
            return top_.push_back(task);
        level(task.depth).push_back(task);
    }
    void push_front(TaskHeader& task) { level(task.depth).push_front(task); }
    /// Empties `tasks`, which have depth 0, onto the end.
    void append(Fifo<TaskHeader>& tasks) {
        if (!tasks.empty()) level(0).append(tasks);
    }

    TaskHeader* pop_deepest() {
        if (top_.empty()) [[unlikely]] {
            if (below_ == 0) return nullptr;
            top_depth_ = std::bit_width(below_) - 1;
            top_ = std::exchange(levels_[top_depth_], {});
            below_ &= ~(1U << top_depth_);
        }
        return top_.pop();
    }
    TaskHeader* pop_shallowest() { return below_ == 0 ? top_.pop() : pop_below(std::countr_zero(below_)); }
    TaskHeader* pop_unnested() {
        if (top_depth_ == 0) return top_.pop();
        return (below_ & 1U) == 0 ? nullptr : pop_below(0);
    }

private:
    /// The queue for a depth, which the caller is about to add to.
    Fifo<TaskHeader>& level(unsigned depth) {
        if (depth == top_depth_) return top_;
        if (!top_.empty() && depth > top_depth_) {
            levels_[top_depth_] = std::exchange(top_, {});
            below_ |= 1U << top_depth_;
        }
        if (top_.empty() && (below_ >> depth) == 0) {
            top_depth_ = depth;
            return top_;
        }
        below_ |= 1U << depth;
        return levels_[depth];
    }

    TaskHeader* pop_below(unsigned depth) {
        TaskHeader* task = levels_[depth].pop();
        if (levels_[depth].empty()) below_ &= ~(1U << depth);
        return task;
    }

    /// The deepest queue has a fixed address, so that the common push and pop wait for no index.
    Fifo<TaskHeader> top_;
    unsigned top_depth_ = 0;
    /// A bit for each of `levels_` that is not empty. All are shallower than the top.
    std::uint32_t below_ = 0;
    std::array<Fifo<TaskHeader>, depths> levels_;
};

}  // namespace unpark::detail
