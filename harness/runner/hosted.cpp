#include "harness/runner/hosted.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <map>
#include <thread>

#include "harness/plan/units.hpp"
#include "harness/runner/process.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;

std::string filled_in(std::string word, const std::map<std::string, std::string>& values) {
    for (const auto& [name, value] : values) {
        for (auto at = word.find(name); at != std::string::npos; at = word.find(name, at + value.size())) {
            word.replace(at, name.size(), value);
        }
    }
    return word;
}

/// A socket's own address, to connect to later.
class Endpoint {
public:
    explicit Endpoint(const Descriptor& socket) {
        checked(::getsockname(socket.get(), generic(), &length_), "getsockname");
    }

    bool accepts_connections() {
        const Descriptor socket(
            checked(::socket(address_.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
        return ::connect(socket.get(), generic(), length_) == 0;
    }

private:
    sockaddr* generic() { return static_cast<sockaddr*>(static_cast<void*>(&address_)); }

    sockaddr_storage address_{};
    socklen_t length_ = sizeof address_;
};

}  // namespace

HostedServer::HostedServer(const Job& job, std::uint16_t port) {
    Listener listener = listen_on(job.params.transport, job.address, port);
    address_ = listener.address;
    if (job.command.empty()) {
        start_backend(job, std::move(listener));
    } else {
        start_command(job, std::move(listener));
    }
}

void HostedServer::start_backend(const Job& job, Listener listener) {
    const Backend& backend = usable_backend(job.backend);
    ServerConfig config{job.workload, job.params, listener.socket.get()};
    if (backend.command) {
        child_ =
            spawn({backend.command(config), {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO, config.socket}});
    } else {
        config.socket = listener.socket.release();
        server_ = backend.serve(config);
    }
}

void HostedServer::start_command(const Job& job, Listener listener) {
    // Our socket was only to find a free port.
    Endpoint endpoint(listener.socket);
    listener.socket = {};
    Argv command;
    for (const std::string& word : job.command) {
        command.push_back(filled_in(word, {{"{port}", std::to_string(listener.port)},
                                           {"{address}", job.address},
                                           {"{threads}", std::to_string(job.params.threads)}}));
    }
    child_ = spawn({command, {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO}});

    const auto deadline = std::chrono::steady_clock::now() + job.timeout;
    while (!endpoint.accepts_connections()) {
        check_alive();
        if (std::chrono::steady_clock::now() > deadline) {
            throw std::runtime_error(
                fmt::format("it did not listen on {} within {}", address_, exact_duration(job.timeout)));
        }
        std::this_thread::sleep_for(2ms);
    }
}

void HostedServer::check_alive() const {
    // A clean exit may be that of a program that has detached.
    const auto ending = child_ ? ending_of(*child_) : std::nullopt;
    if (ending && ending != clean_exit) throw std::runtime_error("it " + *ending);
}

const Backend& usable_backend(const std::string& name) {
    const Backend* backend = find_backend(name);
    if (backend == nullptr) throw std::runtime_error(fmt::format("this build has no back end '{}'", name));
    if (const auto reason = backend->unavailable()) throw std::runtime_error(*reason);
    return *backend;
}

}  // namespace harness
