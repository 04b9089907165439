#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "harness/measure/syscall_counter.hpp"
#include "harness/measure/usage.hpp"
#include "harness/workloads/workload.hpp"

namespace harness {

/// Measures what a server uses between open() and close(), from inside the process that started it.
class Meter {
public:
    enum class Scope : std::uint8_t {
        whole_process,
        other_threads,  ///< The calling thread only steers.
        descendants,
    };

    /// `syscalls` may be null.
    Meter(Scope scope, std::function<LoopCounts()> counts, const SyscallCounter* syscalls)
        : scope_(scope), counts_(std::move(counts)), syscalls_(syscalls) {}

    void open();
    Usage close();

private:
    /// Totals so far, with the time of reading in `window`.
    [[nodiscard]] Usage totals() const;

    Scope scope_;
    std::function<LoopCounts()> counts_;
    const SyscallCounter* syscalls_;
    std::vector<pid_t> processes_;
    Usage at_open_;
};

}  // namespace harness
