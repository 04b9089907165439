#include "runtimes/core/system_call.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "runtimes/core/worker.hpp"

namespace unpark {

void count_system_call() {
    if (detail::current.worker != nullptr) detail::current.worker->tally.system_calls.add();
}

namespace detail::sys {

std::int64_t close(int descriptor) {
    count_system_call();
    return ::close(descriptor) == 0 || errno == EINTR ? 0 : -errno;
}

void fatal(std::string_view what, std::int64_t result) {
    std::fprintf(stderr, "unpark: %.*s: %s\n", static_cast<int>(what.size()), what.data(),
                 to_error(result).message().c_str());
    std::abort();
}

timespec to_timespec(Duration time) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
    return {seconds.count(), (time - seconds).count()};
}

WakeEvent::WakeEvent() : descriptor_(call("eventfd", ::eventfd, 0U, EFD_NONBLOCK | EFD_CLOEXEC)) {}

void WakeEvent::signal() const { call("eventfd_write", ::eventfd_write, descriptor_.get(), eventfd_t{1}); }

void WakeEvent::clear() const {
    eventfd_t count = 0;
    call("eventfd_read", ::eventfd_read, descriptor_.get(), &count);
}

}  // namespace detail::sys
}  // namespace unpark
