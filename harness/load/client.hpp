#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <string_view>
#include <vector>

#include "harness/load/connection.hpp"
#include "harness/load/generator.hpp"
#include "harness/load/pacer.hpp"
#include "harness/load/tally.hpp"

namespace harness::load {

/// What the threads of one generator have in common.
struct Job {
    LoadConfig config;  ///< With no more threads than connections.
    Window window;
    Clock::time_point origin = Clock::now();
};

/// One thread's share of the load, from the first connection to the last reply.
class Client {
public:
    /// `on_loading` is called once every connection has had a reply. `stop` makes run() throw.
    Client(const Job& job, std::size_t thread, std::function<void()> on_loading, std::stop_token stop);

    /// Ends once the window has closed and its replies are in. Throws on the first fault.
    unpark::Task<LoadResult> run();

private:
    unpark::Task<> run_phases(unpark::TaskGroup& tasks);
    unpark::Task<> open_all(std::size_t count, unpark::Task<> (Client::*open)(std::size_t));
    unpark::Task<> open_in_turn(std::size_t first, std::size_t count,
                                unpark::Task<> (Client::*open)(std::size_t));
    unpark::Task<> open_idle(std::size_t number);
    unpark::Task<> open_active(std::size_t number) { return connections_[number]->open(); }
    unpark::Task<> await_progress(const std::size_t& done, std::size_t goal, std::string_view what);
    unpark::Task<> expire_datagrams();
    unpark::Task<> keep_pace();
    [[nodiscard]] bool may_batch() const;
    bool has_drained(Clock::time_point now);
    void heed_stop() const;

    const LoadConfig& config_;
    const Job& job_;
    std::size_t idle_connections_;
    std::function<void()> on_loading_;
    std::stop_token stop_;
    Tally tally_;
    Pacer pacer_;
    Surroundings around_;
    std::vector<std::unique_ptr<Connection>> connections_;
    std::size_t opened_ = 0;
    std::size_t drained_ = 0;  ///< The connections before this one have nothing more in flight.
    Clock::time_point catch_up_until_ = Clock::time_point::max();
};

}  // namespace harness::load
