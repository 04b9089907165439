#pragma once

// The runner steers each child, an `unpark agent`, over its standard input and output, a line at a time:
//
//   any child    hello Host, then obeys until its input ends. On a failure: error TEXT.
//   server       serve Job -> listening ADDRESS;  open -> opened;  close -> usage Usage
//   generator    load Job -> warm;  go -> closed;  finish -> result LoadResult
//   in-process   work Job -> result Round
//
// A line without the prefix is a launcher's own output, and is ignored.

#include <optional>
#include <string>
#include <string_view>

#include "harness/load/generator.hpp"
#include "harness/plan/method.hpp"
#include "harness/plan/params.hpp"
#include "harness/runner/host.hpp"

namespace harness {

/// What an agent is to do.
struct Job {
    std::string workload;
    std::string backend;
    Params params;
    Argv command;           ///< Of a user's server.
    std::string address;    ///< Where a server binds, or where a generator connects.
    bool foreign = false;   ///< The server is not one of ours.
    std::vector<int> cpus;  ///< Empty leaves it unpinned.
    std::size_t client_threads = 1;
    std::uint64_t seed = 0;
    std::chrono::nanoseconds window{};
    std::chrono::nanoseconds timeout{};
    bool count_syscalls = false;
};

/// What a generator makes of its job.
LoadConfig load_of(const Job& job);

/// One line of the protocol.
struct Message {
    std::string kind;
    std::string body{};
};

std::string to_line(const Message& message);
/// Takes whole lines off the front of `pending`, up to the first that is a message.
std::optional<Message> take_message(std::string& pending);

/// To and from the body of a message: for Host, Job, Usage, Round and LoadResult.
template <class Body>
std::string pack(const Body& body);
template <class Body>
Body unpack(const std::string& text);

}  // namespace harness
