#include "harness/runner/agent.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "harness/plan/exit_status.hpp"
#include "harness/runner/interrupt.hpp"
#include "harness/servers/process.hpp"

namespace harness {
namespace {

/// The kernel frees a round's sockets and memory faster than destructors would.
[[noreturn]] void leave(int status) {
    static std::mutex first_to_leave;
    first_to_leave.lock();
    end_descendants();
    std::quick_exit(status);
}

/// The watching thread sleeps throughout, so it adds nothing to any count.
void leave_with_runner(int input) {
    // Caught and not blocked: a peer's process would inherit the block, and then outstay its SIGTERM.
    catch_interrupts();
    std::thread([input] {
        std::array<pollfd, 2> watched{{{input, POLLRDHUP, 0}, {interrupt_descriptor(), POLLIN, 0}}};
        while (::poll(watched.data(), watched.size(), -1) < 0) {
        }
        leave(watched[0].revents != 0 ? exit_status::done : exit_status::failed);
    }).detach();
}

void pin_to(const std::vector<int>& cpus) {
    if (cpus.empty()) return;
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int cpu : cpus) CPU_SET(cpu, &set);
    checked(::sched_setaffinity(0, sizeof set, &set), "cannot pin to a CPU");
}

[[noreturn]] void obey(RunnerLink& runner) {
    runner.send({"hello", pack(describe_host())});
    for (;;) {
        const Message order = runner.receive();
        const auto job = unpack<Job>(order.body);
        pin_to(job.cpus);
        if (order.kind == "serve") act_as_server(runner, job);
        if (order.kind == "work") act_in_process(runner, job);
        act_as_generator(runner, job);
    }
}

}  // namespace

RunnerLink::RunnerLink()
    : input_(checked(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "standard input")),
      output_(checked(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "standard output")) {
    const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    ::dup2(nothing.get(), STDIN_FILENO);
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
}

void RunnerLink::send(const Message& message) const {
    try {
        write_all(output_.get(), to_line(message));
    } catch (const std::system_error&) {
        leave(exit_status::failed);
    }
}

Message RunnerLink::receive() {
    for (;;) {
        if (const auto message = take_message(pending_)) return *message;
        if (!read_some(input_.get(), pending_)) leave(exit_status::done);
    }
}

void RunnerLink::await(std::string_view kind) {
    const Message message = receive();
    if (message.kind != kind) throw std::runtime_error("unexpected order '" + message.kind + "'");
}

void run_agent() {
    RunnerLink runner;
    try {
        adopt_orphans();
        leave_with_runner(runner.input());
        obey(runner);
    } catch (const std::exception& error) {
        runner.send({"error", error.what()});
        leave(exit_status::failed);
    }
}

}  // namespace harness
