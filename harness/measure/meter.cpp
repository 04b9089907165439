#include "harness/measure/meter.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <thread>

#include "harness/measure/proc.hpp"

namespace harness {
namespace {

using Count = std::optional<std::uint64_t>;

constexpr std::uint64_t second_ns = 1'000'000'000;
constexpr std::uint64_t kibibyte = 1024;

std::uint64_t read_clock(clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return static_cast<std::uint64_t>(time.tv_sec) * second_ns + static_cast<std::uint64_t>(time.tv_nsec);
}

std::uint64_t voluntary_switches(int who) {
    rusage usage{};
    ::getrusage(who, &usage);
    return static_cast<std::uint64_t>(usage.ru_nvcsw);
}

void add(Count& total, std::uint64_t more) { total = total.value_or(0) + more; }

void add_process(Usage& usage, pid_t process) {
    clockid_t clock = 0;
    if (::clock_getcpuclockid(process, &clock) != 0) return;
    add(usage.cpu_ns, read_clock(clock));
    // Children that have ended are known only by their parent's tally, in clock ticks.
    constexpr std::size_t children_user_field = 16;
    const std::uint64_t ticks = stat_field(process, children_user_field).value_or(0) +
                                stat_field(process, children_user_field + 1).value_or(0);
    add(usage.cpu_ns, ticks * second_ns / static_cast<std::uint64_t>(::sysconf(_SC_CLK_TCK)));
    for (const pid_t thread : numbered_entries(fmt::format("/proc/{}/task", process))) {
        const auto switches =
            read_number(fmt::format("/proc/{}/task/{}/status", process, thread), "voluntary_ctxt_switches:");
        if (switches) add(usage.wakeups, *switches);
    }
}

void add_memory(Usage& usage, pid_t process) {
    const auto peak = read_number(fmt::format("/proc/{}/status", process), "VmHWM:");
    if (peak) add(usage.peak_rss_bytes, *peak * kibibyte);
    // The same figure in `status` is only as exact as the kernel's per-CPU batches.
    const auto anonymous = read_number(fmt::format("/proc/{}/smaps_rollup", process), "Anonymous:");
    if (anonymous) add(usage.anonymous_bytes, *anonymous * kibibyte);
}

/// A total falls when a thread of another process ends and takes its count along.
Count since(Count before, Count after) {
    if (!before || !after || *after < *before) return std::nullopt;
    return *after - *before;
}

}  // namespace

Usage Meter::totals() const {
    Usage usage;
    usage.window = std::chrono::steady_clock::now().time_since_epoch();
    if (scope_ == Scope::descendants) {
        for (const pid_t process : processes_) add_process(usage, process);
    } else {
        const bool steering = scope_ == Scope::other_threads;
        const std::uint64_t own_cpu = steering ? read_clock(CLOCK_THREAD_CPUTIME_ID) : 0;
        usage.cpu_ns = read_clock(CLOCK_PROCESS_CPUTIME_ID) - own_cpu;
        usage.wakeups = voluntary_switches(RUSAGE_SELF) - (steering ? voluntary_switches(RUSAGE_THREAD) : 0);
    }
    const LoopCounts counts = counts_();
    usage.loop_turns = counts.loop_turns;
    usage.own_syscalls = counts.syscalls;
    if (syscalls_ != nullptr) {
        usage.kernel_syscalls =
            scope_ == Scope::whole_process ? syscalls_->total() : syscalls_->without_calling_thread();
    }
    return usage;
}

void Meter::open() {
    processes_ = {::getpid()};
    if (scope_ == Scope::descendants) {
        const auto start = std::chrono::steady_clock::now();
        processes_ = descendants();
        // The search held the server up. What queued meanwhile must not land in the window's tail.
        std::this_thread::sleep_for(4 * (std::chrono::steady_clock::now() - start));
    }
    at_open_ = totals();
}

Usage Meter::close() {
    Usage usage = totals();
    // Searching /proc takes the server's CPU, so it stays outside the window.
    if (scope_ == Scope::descendants) {
        const std::vector<pid_t> known = std::exchange(processes_, descendants());
        for (const pid_t process : processes_) {
            if (std::ranges::count(known, process) == 0) add_process(usage, process);
        }
    }
    usage.window -= at_open_.window;
    for (const auto count : {&Usage::cpu_ns, &Usage::wakeups, &Usage::loop_turns, &Usage::own_syscalls,
                             &Usage::kernel_syscalls}) {
        usage.*count = since(at_open_.*count, usage.*count);
    }
    for (const pid_t process : processes_) add_memory(usage, process);
    return usage;
}

}  // namespace harness
