#include "harness/servers/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "harness/measure/proc.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Whether `done` came true within `patience`.
template <class Done>
bool eventually(std::chrono::nanoseconds patience, Done done) {
    constexpr auto time_between_looks = 200us;
    const auto deadline = Clock::now() + patience;
    while (!done()) {
        if (Clock::now() >= deadline) return false;
        std::this_thread::sleep_for(time_between_looks);
    }
    return true;
}

/// Runs between fork and exec, so it may only make system calls. Reports errno at `failure`.
[[noreturn]] void become(const Launch& launch, char* const* arguments, std::vector<int>& sources,
                         pid_t parent, int failure) {
    ::prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (::getppid() != parent) ::_exit(1);
    if (launch.own_group) ::setpgid(0, 0);
    sigset_t none;
    sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    ::signal(SIGPIPE, SIG_DFL);

    // Every source first moves above the targets, so that none is overwritten before its turn.
    const int count = static_cast<int>(sources.size());
    failure = ::fcntl(failure, F_DUPFD_CLOEXEC, count);
    for (int& source : sources) source = ::fcntl(source, F_DUPFD_CLOEXEC, count);
    for (int target = 0; target < count; ++target) ::dup2(sources[static_cast<std::size_t>(target)], target);

    ::execvp(arguments[0], arguments);
    const int error = errno;
    ::_exit(::write(failure, &error, sizeof error) < 0 ? 2 : 1);
}

bool reap_all() {
    pid_t reaped = 0;
    while ((reaped = ::waitpid(-1, nullptr, WNOHANG)) > 0) {
    }
    return reaped < 0;
}

}  // namespace

Pipe make_pipe() {
    std::array<int, 2> ends{};
    checked(::pipe2(ends.data(), O_CLOEXEC), "pipe");
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

bool read_some(int descriptor, std::string& text) {
    constexpr std::size_t block_bytes = 16'384;
    std::array<char, block_bytes> block{};
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count > 0) text.append(block.data(), static_cast<std::size_t>(count));
    return count > 0 || (count < 0 && errno == EINTR);
}

pid_t spawn(const Launch& launch) {
    Argv words = launch.command;
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    std::vector<int> sources = launch.descriptors;

    Pipe failure = make_pipe();
    const pid_t parent = ::getpid();
    const pid_t child = checked(::fork(), "fork");
    if (child == 0) become(launch, arguments.data(), sources, parent, failure.writer.get());
    failure.writer = {};
    int error = 0;
    if (::read(failure.reader.get(), &error, sizeof error) <= 0) return child;
    ::waitpid(child, nullptr, 0);
    throw std::system_error(error, std::generic_category(), "cannot run " + words.front());
}

std::optional<std::string> ending_of(pid_t child, std::chrono::nanoseconds patience) {
    siginfo_t info{};
    const auto ended = [&] {
        return ::waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
               info.si_pid != 0;
    };
    if (!eventually(patience, ended)) return std::nullopt;
    if (info.si_code == CLD_EXITED) return fmt::format("exited with status {}", info.si_status);
    return fmt::format("died of signal {} ({})", info.si_status, ::strsignal(info.si_status));
}

void adopt_orphans() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }

void end_descendants() {
    for (const int signal : {SIGTERM, SIGKILL, SIGKILL}) {
        if (reap_all()) return;
        for (const pid_t process : descendants()) ::kill(process, signal);
        eventually(1s, reap_all);
    }
}

void raise_descriptor_limit() {
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
}

std::string own_executable() {
    static const std::string path = std::filesystem::read_symlink("/proc/self/exe");
    return path;
}

}  // namespace harness
