#pragma once

#include <sys/eventfd.h>

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "harness/servers/descriptor.hpp"

namespace harness::peers {

/// How other threads reach a loop that takes no locks: with a connection for it, or to stop it.
///
/// One loop accepts and deals the connections out in turn. If every loop accepted for itself, the first to
/// wake would take a whole burst, and `--threads` would measure luck.
class Mailbox {
public:
    void send(Descriptor socket) {
        {
            const std::scoped_lock lock(mutex_);
            sockets_.push_back(std::move(socket));
        }
        ring();
    }

    void stop() {
        stopped_ = true;
        ring();
    }

    /// Readable when there is something to collect.
    [[nodiscard]] int bell() const { return bell_.get(); }

    /// Silences the bell. Ask stopped() afterwards.
    std::vector<Descriptor> collect() {
        eventfd_t rings = 0;
        ::eventfd_read(bell(), &rings);
        const std::scoped_lock lock(mutex_);
        return std::exchange(sockets_, {});
    }

    [[nodiscard]] bool stopped() const { return stopped_; }

private:
    void ring() const { ::eventfd_write(bell(), 1); }

    Descriptor bell_{checked(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")};
    std::mutex mutex_;
    std::vector<Descriptor> sockets_;
    std::atomic<bool> stopped_ = false;
};

}  // namespace harness::peers
