#include "harness/runner/interrupt.hpp"

#include <sys/eventfd.h>

#include <csignal>

#include "harness/servers/descriptor.hpp"

namespace harness {
namespace {

volatile std::sig_atomic_t caught = 0;
int descriptor = -1;

void note(int signal) {
    caught = signal;
    ::eventfd_write(descriptor, 1);
}

}  // namespace

void catch_interrupts() {
    descriptor = checked(::eventfd(0, EFD_CLOEXEC), "eventfd");
    std::signal(SIGINT, note);
    std::signal(SIGTERM, note);
    // Under nohup, a run goes on.
    if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);
}

int interrupting_signal() { return caught; }

int interrupt_descriptor() { return descriptor; }

}  // namespace harness
