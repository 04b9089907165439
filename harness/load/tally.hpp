#pragma once

#include <atomic>
#include <cstdint>

#include "harness/load/generator.hpp"
#include "harness/load/request.hpp"

namespace harness::load {

/// The measured time. One thread sets each end once, and every loading thread reads them. An end that is not
/// set yet lies in the far future.
class Window {
public:
    void open() { opened_ = Clock::now(); }
    void close() { closed_ = Clock::now(); }
    /// The load goes on after the window until this call, for whoever closes a window of their own.
    void stop_load() { load_stopped_ = Clock::now(); }

    [[nodiscard]] Clock::time_point opened() const { return opened_; }
    [[nodiscard]] Clock::time_point closed() const { return closed_; }
    [[nodiscard]] Clock::time_point load_stopped() const { return load_stopped_; }
    [[nodiscard]] bool contains(Clock::time_point time) const { return time >= opened() && time < closed(); }

private:
    std::atomic<Clock::time_point> opened_ = Clock::time_point::max();
    std::atomic<Clock::time_point> closed_ = Clock::time_point::max();
    std::atomic<Clock::time_point> load_stopped_ = Clock::time_point::max();
};

/// One thread's counts. Throughput is of the replies that arrive in the window. Latency is of the requests
/// that start in it, however late their replies come, so a stall at the window's end is not cut off.
class Tally {
public:
    Tally(const Window& window, Protocol protocol, const Params& params);

    void answered(const Request& request, Clock::time_point now);
    void lost(const Request& request);
    void sent_late(const Request& request, Clock::duration lag);
    void never_sent(std::uint64_t requests) { result_.unanswered += requests; }
    /// The thread had nothing to do between these times.
    void idled(Clock::time_point from, Clock::time_point to);

    /// Once the window has closed and every request is accounted for.
    [[nodiscard]] LoadResult result() const;

private:
    const Window& window_;
    bool counts_request_bytes_;
    bool open_loop_;
    Clock::duration idle_{};
    LoadResult result_;
};

}  // namespace harness::load
