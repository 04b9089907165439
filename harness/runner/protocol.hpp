#pragma once

// The runner steers each child, an `unpark agent`, over its standard input and output, a line at a time:
//
//   any child    hello Host, then obeys until its input ends. On a failure: error TEXT.
//   server       serve Job -> listening ADDRESS;  open -> opened;  close -> usage Usage
//   generator    load Job -> warm;  go -> closed;  finish -> result Outcome
//   in-process   work Job -> result Outcome
//
// A line without the prefix is a launcher's own output, and is ignored.

#include <optional>
#include <string>
#include <string_view>

#include "harness/plan/method.hpp"
#include "harness/plan/params.hpp"
#include "harness/report/report.hpp"
#include "harness/runner/host.hpp"

namespace harness {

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

struct Outcome {
    Round round;
    std::optional<std::string> generator;
};

struct Message {
    std::string kind;
    std::string body{};
};

std::string to_line(const Message& message);
/// Takes whole lines off the front of `pending`, up to the first that is a message.
std::optional<Message> take_message(std::string& pending);

/// For Host, Job, Usage and Outcome.
template <class Body>
std::string pack(const Body& body);
template <class Body>
Body unpack(const std::string& text);

}  // namespace harness
