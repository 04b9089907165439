#include "harness/measure/syscall_counter.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "harness/measure/proc.hpp"

namespace harness {
namespace {

Descriptor open_tracepoint(bool inherit) {
    const auto id = read_number("/sys/kernel/tracing/events/raw_syscalls/sys_enter/id");
    if (!id) return {};
    perf_event_attr event{};
    event.size = sizeof event;
    event.type = PERF_TYPE_TRACEPOINT;
    event.config = *id;
    event.inherit = inherit ? 1 : 0;
    return Descriptor(
        static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::optional<std::uint64_t> read_count(const Descriptor& counter) {
    std::uint64_t count = 0;
    if (::read(counter.get(), &count, sizeof count) != sizeof count) return std::nullopt;
    return count;
}

}  // namespace

SyscallCounter::SyscallCounter()
    : everything_(open_tracepoint(true)), calling_thread_(open_tracepoint(false)) {}

std::optional<std::uint64_t> SyscallCounter::total() const { return read_count(everything_); }

std::optional<std::uint64_t> SyscallCounter::without_calling_thread() const {
    const auto own = read_count(calling_thread_);
    const auto all = total();
    if (!own || !all) return std::nullopt;
    return *all - *own;
}

}  // namespace harness
