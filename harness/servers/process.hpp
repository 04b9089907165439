#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "harness/plan/method.hpp"
#include "harness/servers/descriptor.hpp"

namespace harness {

struct Pipe {
    Descriptor reader;
    Descriptor writer;
};
/// Both ends are closed on exec.
Pipe make_pipe();

/// Appends one read to `text`. False at the end of the stream.
bool read_some(int descriptor, std::string& text);

/// A program to start.
struct Launch {
    Argv command;
    std::vector<int> descriptors;  ///< What the child finds at 0, 1, 2 and so on.
    bool own_group = false;        ///< Keeps a terminal's Ctrl-C away from it.
};

/// Starts a program, which gets SIGTERM if the calling thread dies. Throws if it cannot be run.
pid_t spawn(const Launch& launch);

/// How a child ended, as in "exited with status 1", or nothing if it still runs after `patience`. It is not
/// reaped, so its number stays ours.
std::optional<std::string> ending_of(pid_t child, std::chrono::nanoseconds patience = {});
inline constexpr std::string_view clean_exit = "exited with status 0";

/// Keeps the orphans of this process's children, so that a server that detaches is still counted and ended.
void adopt_orphans();

/// Asks every descendant to end, and kills what remains after a second.
void end_descendants();

/// Lifts the soft limit on open files to the hard one.
void raise_descriptor_limit();

/// The path of the running program.
std::string own_executable();

}  // namespace harness
