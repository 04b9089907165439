// A recording in Chrome's trace format. Each worker has two tracks: its loop, and the causes of its wakes,
// from which an arrow leads to the end of each park.

#include <algorithm>
#include <iomanip>
#include <ostream>
#include <sstream>
#include <string_view>

#include "runtimes/trace/log.hpp"

namespace unpark {
namespace {

using detail::TraceEvent;

class Writer {
public:
    Writer(std::ostream& out, Instant origin) : out_(out), origin_(origin) {}

    void name_process() { begin("M", "process_name", 0, origin_) << R"(,"args":{"name":"unpark"}})"; }

    void name_tracks(std::size_t worker) {
        for (const std::size_t track : {loop_track(worker), cause_track(worker)}) {
            const char* suffix = track == loop_track(worker) ? "" : " wake causes";
            begin("M", "thread_name", track, origin_)
                << R"(,"args":{"name":"worker )" << worker << suffix << "\"}}";
        }
    }

    void write(std::size_t worker, const TraceEvent& event) {
        const std::size_t track = loop_track(worker);
        switch (event.kind) {
        case TraceEvent::Kind::phase:
            slice("phase", event.name, track, event.start, event.end) << '}';
            return;
        case TraceEvent::Kind::task:
            slice("task", detail::place_name(event.name, event.number), track, event.start, event.end)
                << R"(,"args":{"task":)" << event.detail << "}}";
            return;
        case TraceEvent::Kind::registration:
            mark("registration", event.name, track, event.start)
                << R"(,"args":{"descriptor":)" << event.number << "}}";
            return;
        case TraceEvent::Kind::park:
            return write_park(worker, event);
        }
    }

private:
    // None has the number of the process, which Perfetto would label as the main thread.
    static std::size_t loop_track(std::size_t worker) { return 2 * worker + 2; }
    static std::size_t cause_track(std::size_t worker) { return 2 * worker + 3; }

    /// Microseconds, exactly, whatever the stream's precision.
    static std::string microseconds(Duration time) {
        return std::to_string(time.count() / 1000) + '.' +
               std::to_string(1000 + time.count() % 1000).substr(1);
    }

    void write_park(std::size_t worker, const TraceEvent& park) {
        const char* cause = detail::wake_cause_names.at(park.number);
        slice("park", park.name, loop_track(worker), park.start, park.end)
            << R"(,"args":{"timeout_us":)" << (park.detail < 0 ? "null" : microseconds(Duration(park.detail)))
            << R"(,"woken_by":")" << cause << "\"}}";
        write_wake(worker, park, cause);
    }

    /// Perfetto draws an arrow to the start of a slice, so this one ends at a mark after the park. With no
    /// binding point, its end binds to what begins next; "enclosing" would pick a mark inside the park.
    void write_wake(std::size_t worker, const TraceEvent& park, const char* cause) {
        const Instant caused_at = std::max(park.start, std::min(park.caused_at, park.end - Duration(2)));
        slice("wake", cause, cause_track(worker), caused_at, park.end) << '}';
        ++arrows_;
        begin("s", "wake", cause_track(worker), caused_at) << R"(,"cat":"wake","id":)" << arrows_ << '}';
        begin("f", "wake", loop_track(worker), std::max(caused_at, park.end - Duration(1)))
            << R"(,"cat":"wake","id":)" << arrows_ << '}';
        mark("wake", "woken", loop_track(worker), park.end) << '}';
    }

    std::ostream& slice(const char* category, std::string_view name, std::size_t track, Instant start,
                        Instant end) {
        return begin("X", name, track, start)
               << R"(,"cat":")" << category << R"(","dur":)" << microseconds(end - start);
    }

    std::ostream& mark(const char* category, std::string_view name, std::size_t track, Instant time) {
        return begin("i", name, track, time) << R"(,"cat":")" << category << R"(","s":"t")";
    }

    std::ostream& begin(const char* type, std::string_view name, std::size_t track, Instant time) {
        return out_ << std::exchange(separator_, ",\n") << R"({"ph":")" << type << R"(","name":)"
                    << std::quoted(name) << R"(,"pid":1,"tid":)" << track << R"(,"ts":)"
                    << microseconds(time - origin_);
    }

    std::ostream& out_;
    Instant origin_;
    const char* separator_ = "\n";
    std::uint64_t arrows_ = 0;
};

}  // namespace

std::string detail::place_name(std::string_view file, std::uint32_t line) {
    if (file.empty()) return "a group's body or a combinator's branch";
    return std::string(file.substr(file.rfind('/') + 1)) + ':' + std::to_string(line);
}

void Recorder::write_json(std::ostream& out) const {
    std::vector<std::vector<TraceEvent>> workers;
    Instant origin = Clock::now();
    for (const std::lock_guard lock(mutex_); const auto& log : logs_) {
        const auto kept = log->contents().events;
        auto& events = workers.emplace_back(kept.begin(), kept.end());
        // A span is recorded when it ends, but viewers want it before those inside it.
        std::ranges::sort(events, [](const TraceEvent& one, const TraceEvent& other) {
            return std::tie(one.start, other.end) < std::tie(other.start, one.end);
        });
        if (!events.empty()) origin = std::min(origin, events.front().start);
    }

    std::ostringstream text;
    text.imbue(std::locale::classic());
    Writer writer(text, origin);
    writer.name_process();
    for (std::size_t worker = 0; worker < workers.size(); ++worker) {
        writer.name_tracks(worker);
        for (const TraceEvent& event : workers[worker]) writer.write(worker, event);
    }
    out << R"({"displayTimeUnit":"ns","traceEvents":[)" << text.view() << "\n]}\n";
}

}  // namespace unpark
