#pragma once

#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <string>
#include <string_view>

#include "harness/servers/backend.hpp"
#include "harness/servers/listen.hpp"
#include "harness/servers/process.hpp"
#include "harness/servers/socket_address.hpp"

namespace harness::testing {

/// A blocking socket whose calls give up after a while, so that a stuck server fails its test.
class Client {
public:
    Client(int family, int type) : socket_(checked(::socket(family, type | SOCK_CLOEXEC, 0), "socket")) {
        const timeval patience{.tv_sec = 20, .tv_usec = 0};
        ::setsockopt(get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        ::setsockopt(get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    }

    [[nodiscard]] int get() const { return socket_.get(); }

    void send(std::string_view bytes) const {
        do {
            const ssize_t count = ::send(get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
            if (count >= 0 || errno != EINTR) bytes.remove_prefix(checked(count, "send"));
        } while (!bytes.empty());
    }

    /// One read. A reset counts as the end.
    [[nodiscard]] std::size_t receive_some(std::span<char> space) const {
        for (;;) {
            const ssize_t count = ::recv(get(), space.data(), space.size(), 0);
            if (count < 0 && errno == ECONNRESET) return 0;
            if (count >= 0 || errno != EINTR) return checked(count, "recv");
        }
    }

    /// Fewer only if the stream ends first.
    [[nodiscard]] std::string receive(std::size_t size) const {
        std::string bytes(size, '\0');
        std::size_t filled = 0;
        for (std::size_t count = 1; count > 0 && filled < size; filled += count) {
            count = receive_some(std::span(bytes).subspan(filled));
        }
        bytes.resize(filled);
        return bytes;
    }

    void reset() {
        const linger at_once{.l_onoff = 1, .l_linger = 0};
        ::setsockopt(get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
        socket_ = {};
    }

private:
    Descriptor socket_;
};

/// A back end's server on loopback: in this process, or in a child if it is a program of its own.
class RunningServer {
public:
    RunningServer(const Backend& backend, const std::string& workload, const Params& params)
        : type_(params.transport == Transport::udp ? SOCK_DGRAM : SOCK_STREAM) {
        Listener listener = listen_on(params.transport, "", 0);
        address_ = SocketAddress::of(listener.socket);
        if (backend.command) {
            child_ = spawn({backend.command({workload, params}),
                            {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, listener.socket.get()}});
        } else {
            server_ = backend.serve({workload, params, listener.socket.release()});
        }
    }
    RunningServer(const RunningServer&) = delete;
    RunningServer& operator=(const RunningServer&) = delete;
    ~RunningServer() {
        if (child_ == 0) return;
        ::kill(child_, SIGTERM);
        ::waitpid(child_, nullptr, 0);
    }

    [[nodiscard]] Client unconnected() const { return {address_.storage.ss_family, type_}; }
    void connect(const Client& client) {
        while (::connect(client.get(), address_.get(), address_.length) != 0) {
            if (errno != EINTR) checked(-1, "connect");
        }
    }
    Client connect() {
        Client client = unconnected();
        connect(client);
        return client;
    }

    [[nodiscard]] LoopCounts counts() const { return server_ ? server_->counts() : LoopCounts{}; }

private:
    int type_;
    SocketAddress address_;
    std::unique_ptr<Server> server_;
    pid_t child_ = 0;
};

}  // namespace harness::testing
