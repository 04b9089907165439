// The blocking-style server, with blocking system calls and a thread for each connection.

#include <sys/socket.h>

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "harness/servers/blocking_style.hpp"
#include "harness/servers/servers.hpp"
#include "harness/servers/socket_address.hpp"
#include "harness/servers/support.hpp"

namespace harness::servers {
namespace {

/// Borrows its socket.
class ThreadConnection {
public:
    explicit ThreadConnection(int socket) : socket_(socket) {}

    [[nodiscard]] int socket() const { return socket_; }

    std::string_view receive() {
        const auto space = buffer_.space();
        const ssize_t count = TEMP_FAILURE_RETRY(::recv(socket_, space.data(), space.size(), 0));
        return {space.data(), count < 0 ? 0 : static_cast<std::size_t>(count)};
    }

    [[nodiscard]] bool write_all(std::string_view bytes) const {
        while (!bytes.empty()) {
            const ssize_t count =
                TEMP_FAILURE_RETRY(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL));
            if (count < 0) return false;
            bytes.remove_prefix(static_cast<std::size_t>(count));
        }
        return true;
    }

private:
    int socket_;
    Buffer buffer_;
};

class ThreadDatagrams {
public:
    ThreadDatagrams(int socket, const std::atomic<bool>& stopping) : socket_(socket), stopping_(stopping) {}

    std::optional<std::size_t> receive(std::span<std::byte> space) {
        for (;;) {
            sender_.length = sizeof sender_.storage;
            const ssize_t count =
                ::recvfrom(socket_, space.data(), space.size(), 0, sender_.get(), &sender_.length);
            if (stopping_) return std::nullopt;
            if (count >= 0) return count;
        }
    }

    void reply(std::span<const std::byte> bytes) {
        ::sendto(socket_, bytes.data(), bytes.size(), 0, sender_.get(), sender_.length);
    }

private:
    int socket_;
    const std::atomic<bool>& stopping_;
    SocketAddress sender_;
};

/// A blocked call ends when its socket is shut down, so that is how the server stops its threads.
class ThreadServer final : public Server {
public:
    using Connection = ThreadConnection;

    explicit ThreadServer(const ServerConfig& config) : socket_(config.socket) {
        if (config.params.transport != Transport::udp) {
            const Service service = Service::of(config.workload, config.params);
            listen([this, service] { blocking_style::accept_connections(*this, service); });
            return;
        }
        for (std::size_t index = 0; index < config.params.threads; ++index) {
            listen([this] { blocking_style::echo_datagrams(ThreadDatagrams(socket_.get(), stopping_)); });
        }
    }

    ~ThreadServer() override {
        listeners_.clear();
        std::unique_lock lock(mutex_);
        for (const auto& connection : connections_) ::shutdown(connection.first, SHUT_RDWR);
        all_ended_.wait(lock, [this] { return connections_.empty(); });
    }

    [[nodiscard]] LoopCounts counts() const override { return {}; }

    std::optional<Connection> accept() {
        while (!stopping_) {
            const int socket = ::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC);
            if (socket >= 0) return Connection(socket);
            if (is_exhaustion(errno)) std::this_thread::sleep_for(accept_pause);
        }
        return std::nullopt;
    }

    void spawn(void (*function)(Connection, Service), Connection connection, Service service) {
        const int socket = connection.socket();
        const std::scoped_lock lock(mutex_);
        try {
            connections_.emplace(socket, [=, this, connection = std::move(connection)]() mutable {
                function(std::move(connection), service);
                retire(socket);
            });
        } catch (const std::system_error&) {
            ::close(socket);  // Out of threads: this client is turned away, and the others go on.
        }
    }

private:
    template <class Loop>
    void listen(Loop loop) {
        listeners_.emplace_back([this, loop](const std::stop_token& token) {
            const std::stop_callback on_stop(token, [this] {
                stopping_ = true;
                ::shutdown(socket_.get(), SHUT_RDWR);
            });
            loop();
        });
    }

    /// A thread cannot join itself, so each joins the one that ended before it.
    void retire(int socket) {
        std::jthread previous;
        {
            const std::scoped_lock lock(mutex_);
            previous = std::exchange(last_ended_, std::move(connections_.extract(socket).mapped()));
            all_ended_.notify_one();
        }
        ::close(socket);
    }

    Descriptor socket_;
    std::atomic<bool> stopping_ = false;
    std::mutex mutex_;
    std::condition_variable all_ended_;
    std::map<int, std::jthread> connections_;
    std::jthread last_ended_;
    std::vector<std::jthread> listeners_;
};

}  // namespace

Backend threads() {
    return {.name = "threads",
            .kind = Backend::Kind::model,
            .summary = "blocking calls, with a thread for each connection",
            .unsupported = Coverage{.udp = true},
            .serve = start<ThreadServer>};
}

}  // namespace harness::servers
