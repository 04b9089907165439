#pragma once

#include <cstdint>
#include <optional>

#include "harness/servers/descriptor.hpp"

namespace harness {

/// Counts system calls at the kernel's tracepoint, which slows each of them. It covers the calling thread,
/// and every thread and process started from it afterwards.
class SyscallCounter {
public:
    SyscallCounter();

    /// Empty where tracing is not permitted, or tracefs is not mounted.
    [[nodiscard]] std::optional<std::uint64_t> total() const;
    [[nodiscard]] std::optional<std::uint64_t> without_calling_thread() const;

private:
    Descriptor everything_;
    Descriptor calling_thread_;
};

}  // namespace harness
