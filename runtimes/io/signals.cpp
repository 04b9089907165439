// A handler that writes to a pipe. A signalfd would need the signal blocked in every thread of the process,
// which a library cannot arrange for threads that exist already.

#include "unpark/signals.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <cerrno>
#include <mutex>
#include <thread>

#include "unpark/stream.hpp"

namespace unpark {

struct Signals::Listener {
    Stream reading_end;
    Stream writing_end;
    int descriptor = -1;
    pid_t process = ::getpid();  ///< A forked child shares the pipe, and must not write to it.
    std::bitset<NSIG> wanted;
    std::array<std::atomic<bool>, NSIG> in_pipe{};  ///< Each is there at most once, so the pipe never fills.
    std::atomic<Listener*> next = nullptr;
};

namespace {

/// The process's listeners. Changes take the mutex; the handler only follows the links.
struct Registry {
    struct Disposition {
        std::size_t listeners = 0;
        struct sigaction before{};
    };

    std::mutex mutex;
    std::atomic<Signals::Listener*> first = nullptr;
    std::atomic<int> running_handlers = 0;
    std::array<Disposition, NSIG> dispositions{};
};
constinit Registry registry;

void on_signal(int number) {
    const int saved_errno = errno;
    ++registry.running_handlers;
    for (Signals::Listener* listener = registry.first; listener != nullptr; listener = listener->next) {
        if (!listener->wanted[number] || listener->process != ::getpid()) continue;
        if (listener->in_pipe[number].exchange(true)) continue;
        const auto byte = static_cast<unsigned char>(number);
        if (::write(listener->descriptor, &byte, 1) != 1) listener->in_pipe[number] = false;
    }
    --registry.running_handlers;
    errno = saved_errno;
}

/// A handler that returns from a fault meets it again. The C library refuses even to look at its own signals.
bool can_listen_to(int number) {
    constexpr std::array refused{SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    return number > 0 && number < NSIG && std::ranges::find(refused, number) == refused.end() &&
           ::sigaction(number, nullptr, nullptr) == 0;
}

void add(Signals::Listener& listener) {
    struct sigaction action{};
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;

    const std::lock_guard lock(registry.mutex);
    listener.next = registry.first.load();
    registry.first = &listener;
    for (int number = 1; number < NSIG; ++number) {
        auto& [listeners, before] = registry.dispositions[number];
        if (listener.wanted[number] && listeners++ == 0) ::sigaction(number, &action, &before);
    }
}

}  // namespace

Result<Signals> Signals::listen(std::initializer_list<int> numbers) {
    if (numbers.size() == 0 || !std::ranges::all_of(numbers, can_listen_to)) return errno_error(EINVAL);
    auto ends = Stream::pipe();
    if (!ends) return ends.error();

    Signals signals;
    signals.listener_.reset(new Listener);
    Listener& listener = *signals.listener_;
    listener.reading_end = std::move(ends->first);
    listener.writing_end = std::move(ends->second);
    listener.descriptor = listener.writing_end.native_handle();
    for (const int number : numbers) listener.wanted[number] = true;
    add(listener);
    return signals;
}

void Signals::Remove::operator()(Listener* listener) const noexcept {
    const std::unique_ptr<Listener> removed(listener);
    const std::lock_guard lock(registry.mutex);
    for (int number = 1; number < NSIG; ++number) {
        auto& [listeners, before] = registry.dispositions[number];
        if (listener->wanted[number] && --listeners == 0) ::sigaction(number, &before, nullptr);
    }
    std::atomic<Listener*>* link = &registry.first;
    while (*link != listener) link = &link->load()->next;
    *link = listener->next.load();
    // A handler on another thread may have followed the old link.
    while (registry.running_handlers != 0) std::this_thread::yield();
}

Task<Result<int>> Signals::next() {
    if (!listener_) detail::throw_usage_error("these Signals have been moved from");
    Listener& listener = *listener_;
    std::byte byte{};
    auto count = co_await listener.reading_end.read({&byte, 1});
    if (!count) co_return count.error();
    const int number = std::to_integer<int>(byte);
    listener.in_pipe[number] = false;
    co_return number;
}

}  // namespace unpark
