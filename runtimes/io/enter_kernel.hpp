#pragma once

#include <unistd.h>

#include <cerrno>

namespace unpark::detail {

/// syscall(2) without its frame. The kernel leaves the return predictor full of its own addresses, and on AMD
/// processors the first return after a system call can take as long as the call. A read that goes straight on
/// into its task makes none.
[[gnu::always_inline]] inline long enter_kernel(long number, long first, long second, long third, long fourth,
                                                long fifth, long sixth) {
#if defined(__x86_64__)
    register long r10 asm("r10") = fourth;
    register long r8 asm("r8") = fifth;
    register long r9 asm("r9") = sixth;
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                 : "rcx", "r11", "memory");
    if (number >= 0) return number;
    errno = static_cast<int>(-number);
    return -1;
#else
    return ::syscall(number, first, second, third, fourth, fifth, sixth);
#endif
}

}  // namespace unpark::detail
