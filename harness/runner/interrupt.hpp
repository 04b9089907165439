#pragma once

namespace harness {

/// Thrown by a wait for a child once the user has asked to stop. It is not a failure of any case, so it is no
/// std::exception.
struct Interrupted {};

/// From now on Ctrl-C, SIGTERM and SIGHUP only ask to stop.
void catch_interrupts();

/// The signal that asked, or 0.
int interrupting_signal();

/// Readable once a signal has asked; -1 before catch_interrupts().
int interrupt_descriptor();

}  // namespace harness
