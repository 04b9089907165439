#pragma once

// The layer through which the library's system calls pass. It counts them, and lets tests make them fail.

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "unpark/driver.hpp"

namespace unpark::detail::sys {

/// Tests derive from this. Its functions are called on every thread that makes a call.
class Faults {
public:
    /// An errno value with which the call of that name is to fail, or zero.
    virtual int error(std::string_view /*call*/) { return 0; }
    /// The most bytes that a transfer on a stream or file may move.
    virtual std::size_t transfer_limit() { return SIZE_MAX; }

protected:
    ~Faults() = default;
};

inline constinit std::atomic<Faults*> faults = nullptr;

inline int injected_error(std::string_view call) {
    Faults* injector = faults.load(std::memory_order_acquire);
    return injector == nullptr ? 0 : injector->error(call);
}

inline std::size_t transfer_size(std::size_t wanted) {
    constexpr std::size_t kernel_limit = 0x7ffff000;
    Faults* injector = faults.load(std::memory_order_acquire);
    return std::min(wanted, injector == nullptr ? kernel_limit : injector->transfer_limit());
}

/// Calls a function that returns -1 and sets errno. Gives its result, or minus errno.
template <class Function, class... Args>
std::int64_t call_once(std::string_view name, Function function, Args... args) {
    count_system_call();
    if (const int error = injected_error(name)) return -error;
    const auto result = function(args...);
    return result < 0 ? -errno : result;
}

/// The same, but again after EINTR.
template <class Function, class... Args>
std::int64_t call(std::string_view name, Function function, Args... args) {
    for (;;) {
        const std::int64_t result = call_once(name, function, args...);
        if (result != -EINTR) return result;
    }
}

inline Error to_error(std::int64_t result) {
    return result < 0 ? errno_error(static_cast<int>(-result)) : Error();
}

/// Linux frees the descriptor whatever close(2) returns, so it is never tried again. Zero, or minus errno.
std::int64_t close(int descriptor);

/// Ends the process, for a failure of the loop itself that leaves no way to go on.
[[noreturn]] void fatal(std::string_view what, std::int64_t result);

timespec to_timespec(Duration time);

/// Owns a descriptor.
class UniqueFd {
public:
    UniqueFd() = default;
    /// Takes the result of a call that makes a descriptor, which may be minus errno.
    explicit UniqueFd(std::int64_t result) : number_(static_cast<int>(result)) {}
    UniqueFd(UniqueFd&& other) noexcept : number_(other.release()) {}
    UniqueFd& operator=(UniqueFd other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~UniqueFd() {
        if (number_ >= 0) close(number_);
    }

    [[nodiscard]] int get() const { return number_; }
    [[nodiscard]] Error error() const { return to_error(number_); }
    int release() { return std::exchange(number_, -EBADF); }

private:
    int number_ = -EBADF;
};

/// An eventfd, by which other threads end a wait.
class WakeEvent {
public:
    WakeEvent();

    [[nodiscard]] const UniqueFd& descriptor() const { return descriptor_; }
    void signal() const;
    void clear() const;

private:
    UniqueFd descriptor_;
};

}  // namespace unpark::detail::sys
