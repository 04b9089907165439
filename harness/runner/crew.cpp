#include "harness/runner/crew.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>

#include <csignal>

#include "harness/plan/text.hpp"
#include "harness/plan/units.hpp"
#include "harness/runner/interrupt.hpp"
#include "harness/servers/process.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// An agent needs up to a second to end a server that ignores SIGTERM.
constexpr auto time_to_leave = 3s;
/// A dying process closes its sockets a moment before its parent can tell.
constexpr auto time_to_be_seen_dead = 20ms;
constexpr auto time_for_last_answer = 500ms;

void read_errors(Crew::Child& child) {
    constexpr std::size_t kept_bytes = 400;
    std::string& words = child.last_words;
    if (!read_some(child.errors.get(), words)) child.errors = {};
    if (words.size() > kept_bytes) words.erase(0, words.size() - kept_bytes);
}

[[noreturn]] void fail(Crew::Child& child, const std::string& cause) {
    constexpr int most_reads = 16;
    for (int reads = 0; reads < most_reads; ++reads) {
        pollfd errors{child.errors.get(), POLLIN, 0};
        if (::poll(&errors, 1, 0) > 0) read_errors(child);
    }
    const std::string words = printable(trim(child.last_words));
    throw std::runtime_error(
        fmt::format("{}: {}{}", child.role, cause, words.empty() ? "" : "; it said: " + words));
}

void read_output(Crew::Child& child) {
    constexpr std::size_t longest_line = std::size_t{16} << 20U;
    if (!read_some(child.output.get(), child.pending)) {
        child.output = {};
        fail(child, "it " + ending_of(child.process, time_to_leave).value_or("closed its output"));
    }
    if (child.pending.size() > longest_line) fail(child, "its output is not unpark's");
    while (auto message = take_message(child.pending)) {
        if (message->kind == "error") {
            child.output = {};
            fail(child, message->body);
        }
        child.inbox.push_back(std::move(*message));
    }
}

}  // namespace

Crew::~Crew() {
    // Generators come last and go first, so that none sees its server vanish.
    for (; !children_.empty(); children_.pop_back()) {
        Child& child = children_.back();
        child.input = {};
        ending_of(child.process, time_to_leave);
        ::kill(-child.process, SIGKILL);
        ::waitpid(child.process, nullptr, 0);
    }
}

Crew::Child& Crew::start(std::string role, const Argv& launcher) {
    Argv command = launcher;
    command.insert(command.end(), {own_executable(), "agent"});
    Pipe input = make_pipe();
    Pipe output = make_pipe();
    Pipe errors = make_pipe();
    const pid_t process =
        spawn({command, {input.reader.get(), output.writer.get(), errors.writer.get()}, true});
    children_.push_back({std::move(role), process, std::move(input.writer), std::move(output.reader),
                         std::move(errors.reader)});
    return children_.back();
}

void Crew::send(Child& child, const Message& message) {
    try {
        write_all(child.input.get(), to_line(message));
    } catch (const std::system_error&) {
        child.input = {};
    }
}

std::string Crew::await(Child& child, std::string_view kind, std::chrono::nanoseconds patience) {
    if (!wait_for_message(child, patience)) {
        fail(child, fmt::format("no answer within {} (waiting for '{}'); raise --timeout if it is only slow",
                                rounded_duration(patience), kind));
    }
    Message message = std::move(child.inbox.front());
    child.inbox.pop_front();
    if (message.kind != kind)
        fail(child, fmt::format("it answered '{}' in place of '{}'", message.kind, kind));
    return std::move(message.body);
}

std::optional<std::string> Crew::last_failure(Child& server) {
    for (Child& child : children_) {
        if (&child != &server) child.output = {};
    }
    try {
        poll_once(time_to_be_seen_dead);
        send(server, {"close"});
        wait_for_message(server, time_for_last_answer);
        return std::nullopt;
    } catch (const std::runtime_error& failure) {
        return failure.what();
    }
}

bool Crew::wait_for_message(const Child& child, std::chrono::nanoseconds patience) {
    const auto deadline = Clock::now() + patience;
    while (child.inbox.empty()) {
        const auto left = deadline - Clock::now();
        if (left <= 0ns) return false;
        poll_once(left);
    }
    return true;
}

void Crew::poll_once(std::chrono::nanoseconds patience) {
    std::vector<pollfd> watched;
    for (const Child& child : children_) {
        watched.push_back({child.errors.get(), POLLIN, 0});
        watched.push_back({child.output.get(), POLLIN, 0});
    }
    watched.push_back({interrupt_descriptor(), POLLIN, 0});
    ::poll(watched.data(), watched.size(),
           static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(patience).count()));
    if (interrupting_signal() != 0) throw Interrupted{};
    for (std::size_t index = 0; index < children_.size(); ++index) {
        if (watched[2 * index].revents != 0) read_errors(children_[index]);
        if (watched[2 * index + 1].revents != 0) read_output(children_[index]);
    }
}

}  // namespace harness
