#include <algorithm>

#include "runtimes/core/worker.hpp"
#include "runtimes/trace/log.hpp"

namespace unpark {
namespace detail {

void TraceLog::add(const TraceEvent& event) {
    const std::lock_guard lock(mutex_);
    if (event.start < since_) return;
    contents_.events.push_back(event);
    ++contents_.recorded;
    if (event.kind == TraceEvent::Kind::park) ++contents_.wakes.at(event.number);
    if (event.kind != TraceEvent::Kind::task) return;
    Recorder::Site& site = contents_.sites[{event.name, event.number}];
    ++site.runs;
    site.longest = std::max(site.longest, event.end - event.start);
    site.total += event.end - event.start;
}

void TraceLog::restart() {
    const std::lock_guard lock(mutex_);
    contents_.events.clear();
    contents_.recorded = 0;
    contents_.wakes = {};
    contents_.sites.clear();
    since_ = Clock::now();
}

void TraceLog::stop() {
    const std::lock_guard lock(mutex_);
    since_ = never;
}

TraceLog::Contents TraceLog::contents() const {
    const std::lock_guard lock(mutex_);
    return contents_;
}

void trace_registration(int descriptor, const char* change) {
    if (current.worker == nullptr || current.worker->trace == nullptr) return;
    const Instant now = Clock::now();
    current.worker->trace->add(
        {TraceEvent::Kind::registration, static_cast<std::uint32_t>(descriptor), change, now, now});
}

}  // namespace detail

Recorder::Recorder(std::size_t events_per_worker) : capacity_(events_per_worker) {}

Recorder::~Recorder() = default;

detail::TraceLog& Recorder::add_log() {
    const std::lock_guard lock(mutex_);
    return *logs_.emplace_back(std::make_unique<detail::TraceLog>(capacity_));
}

void Recorder::restart() {
    const std::lock_guard lock(mutex_);
    for (const auto& log : logs_) log->restart();
}

void Recorder::stop() {
    const std::lock_guard lock(mutex_);
    for (const auto& log : logs_) log->stop();
}

Recorder::Summary Recorder::summary() const {
    Summary summary;
    for (const char* cause : detail::wake_cause_names) summary.wakes.push_back({cause, 0});
    std::map<std::string, Site> sites;
    const std::lock_guard lock(mutex_);
    for (const auto& log : logs_) {
        const auto contents = log->contents();
        summary.dropped_events += contents.recorded - contents.events.size();
        for (std::size_t cause = 0; cause < contents.wakes.size(); ++cause) {
            summary.wakes[cause].count += contents.wakes[cause];
        }
        for (const auto& [where, part] : contents.sites) {
            const std::string place = detail::place_name(where.first, where.second);
            Site& site = sites[place];
            site = {place, site.runs + part.runs, std::max(site.longest, part.longest),
                    site.total + part.total};
        }
    }
    for (const auto& [place, site] : sites) summary.sites.push_back(site);
    std::ranges::sort(summary.sites, std::greater(), &Site::longest);
    return summary;
}

}  // namespace unpark
