#include "harness/runner/hosted.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <boost/algorithm/string/replace.hpp>
#include <thread>

#include "harness/plan/units.hpp"
#include "harness/servers/process.hpp"
#include "harness/servers/socket_address.hpp"

namespace harness {
namespace {

using namespace std::chrono_literals;

constexpr auto time_between_attempts = 2ms;

bool accepts_connections(SocketAddress address) {
    const Descriptor socket(
        checked(::socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
    return ::connect(socket.get(), address.get(), address.length) == 0;
}

}  // namespace

HostedServer::HostedServer(const Job& job, std::uint16_t port) {
    Listener listener = listen_on(job.params.transport, job.address, port);
    address_ = listener.address;
    if (job.params.transport == Transport::unix_socket && !address_.starts_with('@'))
        socket_file_.path = address_;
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
    const auto endpoint = SocketAddress::of(listener.socket);
    listener.socket = {};
    Argv command = job.command;
    for (std::string& word : command) {
        boost::replace_all(word, "{port}", std::to_string(listener.port));
        boost::replace_all(word, "{address}", job.address);
        boost::replace_all(word, "{threads}", std::to_string(job.params.threads));
    }
    child_ = spawn({command, {STDIN_FILENO, STDERR_FILENO, STDERR_FILENO}});

    const auto deadline = std::chrono::steady_clock::now() + job.timeout;
    while (!accepts_connections(endpoint)) {
        check_alive();
        if (std::chrono::steady_clock::now() > deadline) {
            throw std::runtime_error(
                fmt::format("it did not listen on {} within {}", address_, exact_duration(job.timeout)));
        }
        std::this_thread::sleep_for(time_between_attempts);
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
