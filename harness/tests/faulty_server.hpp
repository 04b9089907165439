#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "harness/servers/listen.hpp"

namespace harness {

/// A loopback server on blocking calls and one thread, whose every answer a test decides.
class FaultyServer {
public:
    /// Gets what was read from `socket`, and returns whether to keep that connection.
    using Answer = std::function<bool(int socket, std::string bytes)>;

    explicit FaultyServer(Answer answer) : answer_(std::move(answer)) {}
    ~FaultyServer() { ::shutdown(listener_.socket.get(), SHUT_RDWR); }

    [[nodiscard]] const std::string& address() const { return listener_.address; }
    [[nodiscard]] std::size_t accepted() const { return accepted_; }

    static bool send(int socket, std::string_view bytes) {
        return ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) >= 0;
    }

private:
    void run() {
        std::vector<pollfd> sockets{{listener_.socket.get(), POLLIN, 0}};
        while (::poll(sockets.data(), sockets.size(), -1) > 0 && (sockets[0].revents & POLLHUP) == 0) {
            const auto ended =
                std::remove_if(sockets.begin() + 1, sockets.end(), [this](const pollfd& socket) {
                    return socket.revents != 0 && !serve(socket.fd) && ::close(socket.fd) == 0;
                });
            sockets.erase(ended, sockets.end());
            if (sockets[0].revents == 0) continue;
            const int socket = ::accept(sockets[0].fd, nullptr, nullptr);
            if (socket < 0) continue;
            ++accepted_;
            sockets.push_back({socket, POLLIN, 0});
        }
        for (const pollfd& socket : std::span(sockets).subspan(1)) ::close(socket.fd);
    }

    bool serve(int socket) {
        const ssize_t size = ::recv(socket, buffer_.data(), buffer_.size(), 0);
        return size > 0 && answer_(socket, {buffer_.data(), static_cast<std::size_t>(size)});
    }

    Answer answer_;
    Listener listener_ = listen_on(Transport::tcp, "127.0.0.1", 0);
    std::array<char, 4096> buffer_{};
    std::atomic<std::size_t> accepted_ = 0;
    std::jthread thread_{[this] { run(); }};
};

}  // namespace harness
