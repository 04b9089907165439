#pragma once

#include <array>
#include <atomic>
#include <boost/circular_buffer.hpp>
#include <map>
#include <mutex>
#include <string_view>

#include "runtimes/core/tally.hpp"
#include "unpark/trace.hpp"

namespace unpark::detail {

inline constexpr std::array<const char*, 5> wake_cause_names{"I/O", "timer", "pool", "another thread",
                                                             "nothing"};

struct TraceEvent {
    enum class Kind : std::uint8_t {
        phase,
        task,          ///< `name` is the file that spawned it, `number` the line, and `detail` its address.
        park,          ///< `number` is the WakeCause, and `detail` the timeout in nanoseconds, or -1.
        registration,  ///< `number` is the descriptor.
    };

    Kind kind;
    std::uint32_t number = 0;
    const char* name = "";
    Instant start;
    Instant end;
    std::int64_t detail = 0;
    Instant caused_at{};  ///< When what ended a park happened.
};

/// One worker's part of a recording.
class TraceLog {
public:
    struct Contents {
        boost::circular_buffer<TraceEvent> events;
        std::uint64_t recorded = 0;
        std::array<std::uint64_t, wake_cause_names.size()> wakes{};
        std::map<std::pair<const char*, std::uint32_t>, Recorder::Site> sites;
    };

    explicit TraceLog(std::size_t capacity) { contents_.events.set_capacity(capacity); }

    void add(const TraceEvent& event);
    void restart();
    void stop();
    [[nodiscard]] Contents contents() const;

    std::atomic<Instant> woken_at{};  ///< Set by the thread that wakes the worker.

private:
    mutable std::mutex mutex_;
    Contents contents_;
    Instant since_;  ///< What began earlier is left out.
};

/// How a place that spawns tasks is shown.
std::string place_name(std::string_view file, std::uint32_t line);

/// Notes a change in what the kernel watches, if the current worker is being traced. `change` is a literal.
void trace_registration(int descriptor, const char* change);

}  // namespace unpark::detail
