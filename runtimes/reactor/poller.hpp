#pragma once

#include <poll.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "unpark/driver.hpp"

namespace unpark::detail {

/// Bits for the two directions of a descriptor.
using Interest = std::uint8_t;
inline constexpr Interest readable = 1;
inline constexpr Interest writable = 2;
/// Asks to be told once of each event on a descriptor, so that it need not be cleared. See has_edges().
inline constexpr Interest edges = 4;

struct Readiness {
    int descriptor;
    Interest ready;  ///< An error or a hang-up counts as both.
};

/// From the events of poll(2), which epoll shares.
inline Interest readiness_of(std::uint32_t events) {
    if ((events & (POLLERR | POLLHUP | POLLNVAL)) != 0) return readable | writable;
    return ((events & POLLIN) != 0 ? readable : 0) | ((events & POLLOUT) != 0 ? writable : 0);
}

/// Tells which descriptors are ready, for as long as they are. A false alarm is harmless.
class Poller {
public:
    virtual ~Poller() = default;
    [[nodiscard]] virtual bool has_edges() const { return false; }
    /// Changes what is watched on a descriptor. Zero, or minus errno; a change to nothing cannot fail.
    virtual std::int64_t watch(int descriptor, Interest before, Interest after) = 0;
    /// Appends what is ready. With `may_sleep` it waits for something, but may return early. `busy` says that
    /// the last call led to progress.
    virtual void poll(bool may_sleep, bool busy, std::vector<Readiness>& ready) = 0;
};

/// The Driver that turns a poller's readiness into completions.
Result<std::unique_ptr<Driver>> make_reactor(std::unique_ptr<Poller> poller);

/// Ends the process unless a poller's wait succeeded, or failed in a way that passes.
void check_wait(std::string_view call, std::int64_t result);

}  // namespace unpark::detail
