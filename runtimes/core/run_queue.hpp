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

    [[nodiscard]] bool empty() const { return occupied_ == 0; }
    [[nodiscard]] bool has_nested() const { return occupied_ > 1; }

    void push_back(TaskHeader& task) { occupy(task.depth).push_back(task); }
    void push_front(TaskHeader& task) { occupy(task.depth).push_front(task); }
    /// Empties `tasks`, which have depth 0, onto the end.
    void append(Fifo<TaskHeader>& tasks) {
        if (!tasks.empty()) occupy(0).append(tasks);
    }

    TaskHeader* pop_deepest() { return empty() ? nullptr : pop(std::bit_width(occupied_) - 1); }
    TaskHeader* pop_shallowest() { return empty() ? nullptr : pop(std::countr_zero(occupied_)); }
    TaskHeader* pop_unnested() { return (occupied_ & 1U) == 0 ? nullptr : pop(0); }

private:
    Fifo<TaskHeader>& occupy(unsigned depth) {
        occupied_ |= 1U << depth;
        return levels_[depth];
    }

    TaskHeader* pop(unsigned depth) {
        TaskHeader* task = levels_[depth].pop();
        if (levels_[depth].empty()) occupied_ &= ~(1U << depth);
        return task;
    }

    std::uint32_t occupied_ = 0;
    std::array<Fifo<TaskHeader>, depths> levels_;
};

}  // namespace unpark::detail
