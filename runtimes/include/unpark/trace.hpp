#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "unpark/clock.hpp"

namespace unpark {

namespace detail {
class TraceLog;
}

/// Records what the workers of a runtime do: loop phases, task runs, parks and what ended them, and changes
/// of registration. Give it to Builder::trace(). Any thread may read it, during the run or after it.
class Recorder {
public:
    /// The tasks that were spawned at one place in the source.
    struct Site {
        std::string place;  ///< `file:line`
        std::uint64_t runs = 0;
        Duration longest{};  ///< For how long one run held up its worker.
        Duration total{};
    };

    struct Wakes {
        std::string cause;
        std::uint64_t count = 0;
    };

    /// These cover the whole recording, dropped events too.
    struct Summary {
        std::vector<Wakes> wakes;
        std::vector<Site> sites;  ///< The longest run first.
        std::uint64_t dropped_events = 0;
    };

    /// Each worker keeps its latest events, at 48 bytes each.
    explicit Recorder(std::size_t events_per_worker = 200'000);
    ~Recorder();

    /// Forgets what came before, such as a warm-up.
    void restart();
    /// Ignores what comes after, until restart().
    void stop();

    [[nodiscard]] Summary summary() const;
    /// A timeline in Chrome's trace format, which Perfetto opens.
    void write_json(std::ostream& out) const;

    /// For a new worker.
    detail::TraceLog& add_log();

private:
    std::size_t capacity_;
    mutable std::mutex mutex_;
    std::vector<std::unique_ptr<detail::TraceLog>> logs_;
};

}  // namespace unpark
