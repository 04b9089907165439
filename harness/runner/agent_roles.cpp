#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "harness/load/generator.hpp"
#include "harness/measure/meter.hpp"
#include "harness/runner/agent.hpp"
#include "harness/runner/hosted.hpp"

namespace harness {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

std::unique_ptr<SyscallCounter> counter_for(const Job& job) {
    return job.count_syscalls ? std::make_unique<SyscallCounter>() : nullptr;
}

/// While threads share a descriptor table, the kernel counts a reference for every call on a socket. This
/// thread takes a copy, so that it does not slow the server against a peer that is a program of its own.
void leave_descriptor_table() { ::close_range(~0U, ~0U, CLOSE_RANGE_UNSHARE); }

/// Runs ever larger batches for the warm-up time, and returns the last one's operations a second.
double warm_up(InProcess& work) {
    Histogram ignored;
    const auto end = Clock::now() + Method::warm_up;
    for (std::uint64_t batch = 1;;) {
        const auto start = Clock::now();
        const std::uint64_t done = work.run(batch, ignored);
        const auto now = Clock::now();
        if (now >= end) return static_cast<double>(done) / Seconds(now - start).count();
        batch = 2 * std::max(batch, done);
    }
}

/// Usually one batch, sized to fill the window, so that no clock is read between operations.
void fill_window(InProcess& work, double per_second, Seconds window, Round& round) {
    constexpr double full_enough = 0.8;
    const auto start = Clock::now();
    while (round.window < full_enough * window) {
        const double batch = std::max(1.0, per_second * Seconds(window - round.window).count());
        round.completed += work.run(static_cast<std::uint64_t>(batch), round.latency);
        round.window = Clock::now() - start;
        per_second = static_cast<double>(round.completed) / Seconds(round.window).count();
    }
}

}  // namespace

void act_as_server(RunnerLink& runner, const Job& job) {
    const auto syscalls = counter_for(job);
    // Static, as an agent leaves from any thread and without destructors.
    static const HostedServer server(job, 0);
    std::at_quick_exit([] { server.remove_socket_file(); });
    leave_descriptor_table();
    Meter meter(
        server.is_own_program() ? Meter::Scope::descendants : Meter::Scope::other_threads,
        [] { return server.counts(); }, syscalls.get());
    runner.send({"listening", server.address()});
    for (;;) {
        const Message order = runner.receive();
        server.check_alive();
        if (order.kind == "open") {
            meter.open();
            runner.send({"opened"});
        } else {
            runner.send({"usage", pack(meter.close())});
        }
    }
}

void act_as_generator(RunnerLink& runner, const Job& job) {
    // The load goes on during both waits, so the server's window sees nothing but steady load.
    LoadEvents events;
    events.warm = [&] {
        runner.send({"warm"});
        runner.await("go");
    };
    events.window_closed = [&] {
        runner.send({"closed"});
        runner.await("finish");
    };
    runner.send({"result", pack(generate_load(load_of(job), events))});
}

void act_in_process(RunnerLink& runner, const Job& job) {
    const auto syscalls = counter_for(job);
    const auto work = usable_backend(job.backend).in_process(*find_workload(job.workload), job.params);
    const double per_second = warm_up(*work);
    Meter meter(
        work->is_own_program() ? Meter::Scope::descendants : Meter::Scope::whole_process,
        [&] { return work->counts(); }, syscalls.get());
    Round round;
    meter.open();
    fill_window(*work, per_second, job.window, round);
    round.server = meter.close();
    // Here one thread reads both, and the meter's own reading is no part of the work.
    round.server.window = round.window;
    runner.send({"result", pack(round)});
    for (;;) runner.receive();
}

}  // namespace harness
