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
#include "harness/servers/socket_address.hpp"

namespace harness {

/// A loopback server on blocking calls and one thread, whose every answer a test decides.
class FaultyServer {
public:
    /// Gets what was read from `socket`, and returns whether to keep that connection.
    using Answer = std::function<bool(int socket, std::string bytes)>;

    /// By default it echoes, without any fault.
    explicit FaultyServer(Answer answer = send) : answer_(std::move(answer)) {}
    ~FaultyServer() { ::shutdown(listener_.socket.get(), SHUT_RDWR); }

    [[nodiscard]] const std::string& address() const { return listener_.address; }
    [[nodiscard]] std::size_t accepted() const { return accepted_; }
    /// How many reads have been, or are being, answered.
    [[nodiscard]] std::size_t requests() const { return requests_; }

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
        if (size <= 0) return false;
        ++requests_;
        return answer_(socket, {buffer_.data(), static_cast<std::size_t>(size)});
    }

    Answer answer_;
    Listener listener_ = listen_on(Transport::tcp, loopback, 0);
    std::array<char, 4096> buffer_{};
    std::atomic<std::size_t> accepted_ = 0;
    std::atomic<std::size_t> requests_ = 0;
    std::jthread thread_{[this] { run(); }};
};

/// Echoes datagrams, but for those that `drops` picks.
class LossyServer {
public:
    explicit LossyServer(std::function<bool()> drops) : drops_(std::move(drops)) {}
    ~LossyServer() { ::shutdown(listener_.socket.get(), SHUT_RD); }
    [[nodiscard]] const std::string& address() const { return listener_.address; }

private:
    void run() {
        std::array<char, 4096> bytes{};
        for (;;) {
            SocketAddress peer;
            const ssize_t size =
                ::recvfrom(listener_.socket.get(), bytes.data(), bytes.size(), 0, peer.get(), &peer.length);
            if (size <= 0) return;
            if (!drops_())
                ::sendto(listener_.socket.get(), bytes.data(), static_cast<std::size_t>(size), 0, peer.get(),
                         peer.length);
        }
    }

    std::function<bool()> drops_;
    Listener listener_ = listen_on(Transport::udp, loopback, 0);
    std::jthread thread_{[this] { run(); }};
};

}  // namespace harness
