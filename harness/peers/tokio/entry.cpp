#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <charconv>
#include <csignal>
#include <stdexcept>

#include "harness/peers/executable.hpp"
#include "harness/peers/peers.hpp"
#include "harness/plan/text.hpp"
#include "harness/servers/process.hpp"
#include "harness/servers/support.hpp"
#include "harness/workloads/in_process/definition.hpp"

namespace harness::peers {
namespace {

constexpr std::string_view program = "unpark-peer-tokio";
/// Empty when the peer was not built.
constexpr std::string_view tokio_version = UNPARK_TOKIO_VERSION;

/// A process that is spoken to in lines. It ends with its input, so it cannot outlive us.
class Child {
public:
    explicit Child(Argv command) {
        std::array<int, 2> ends{};
        checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
        channel_ = Descriptor(ends[0]);
        const Descriptor theirs(ends[1]);
        id_ = spawn({std::move(command), {theirs.get(), theirs.get(), theirs.get()}});
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() {
        ::kill(id_, SIGKILL);
        ::waitpid(id_, nullptr, 0);
    }

    /// A failure shows in answer().
    void ask(const std::string& line) const {
        ::send(channel_.get(), line.data(), line.size(), MSG_NOSIGNAL);
    }

    /// What follows "ok" in the next line. Any other text is the child's last words, and is thrown.
    [[nodiscard]] std::string answer() const {
        std::string text;
        while (!text.starts_with("ok") || !text.ends_with('\n')) {
            if (read_some(channel_.get(), text)) continue;
            throw std::runtime_error("the Tokio peer ended: " +
                                     (text.empty() ? "no message" : printable(text)));
        }
        return text.substr(2);
    }

private:
    Descriptor channel_;
    pid_t id_ = 0;
};

/// Takes a space and a number from the front of `text`.
std::optional<std::uint64_t> take_number(std::string_view& text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.data() + 1, text.data() + text.size(), number);
    if (error != std::errc{}) return std::nullopt;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    return number;
}

/// Asks `OPERATIONS`, and is told `ok DONE LATENCY_NS...`.
class TokioWorkload final : public InProcess {
public:
    TokioWorkload(const Workload& workload, const Params& params)
        : file_(workload.name == "file" ? std::make_unique<definition::TestFile>() : nullptr),
          child_({find_executable(program), "run", workload.name, std::to_string(params.threads),
                  file_ ? file_->path() : ""}) {
        std::ignore = child_.answer();  // The set-up is done.
    }

    std::uint64_t run(std::uint64_t operations, Histogram& latency) override {
        child_.ask(fmt::format("{}\n", operations));
        const std::string answer = child_.answer();
        std::string_view rest = answer;
        const std::uint64_t done = take_number(rest).value();
        while (const auto sample = take_number(rest)) latency.record(std::chrono::nanoseconds(*sample));
        return done;
    }

    [[nodiscard]] bool is_own_program() const override { return true; }

private:
    std::unique_ptr<definition::TestFile> file_;
    Child child_;
};

std::optional<std::string> unavailable() {
    if (!tokio_version.empty()) return missing_executable(program);
    return "built without cargo or Tokio's sources; install cargo, librust-tokio-dev and "
           "librust-httparse-dev, and build again";
}

}  // namespace

Backend tokio() {
    return {
        .name = "tokio",
        .kind = Backend::Kind::peer,
        .summary = "Tokio itself, in Rust: current_thread, or multi_thread with --threads",
        .version =
            tokio_version.empty() ? std::nullopt : std::optional(fmt::format("Tokio {}", tokio_version)),
        .unavailable = unavailable,
        .unsupported = Coverage{.network = {"echo", "http", "churn"},
                                .in_process = {"spawn", "yield", "channel", "fork-join", "wake",
                                               "timer-reset", "sleep", "pool", "file", "idle"},
                                .udp = true},
        .in_process = [](const Workload& workload,
                         const Params& params) { return std::make_unique<TokioWorkload>(workload, params); },
        .command = [](const ServerConfig& config) { return server_command(program, config); }};
}

}  // namespace harness::peers
