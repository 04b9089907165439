// The epoll floor: level-triggered, one read and one write for each request, and nothing else.

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <array>
#include <deque>
#include <list>
#include <mutex>

#include "harness/peers/loop_server.hpp"
#include "harness/peers/peers.hpp"
#include "harness/servers/descriptor.hpp"
#include "harness/servers/socket_address.hpp"
#include "harness/servers/support.hpp"
#include "harness/workloads/session/session.hpp"

namespace harness::peers {
namespace {

constexpr int events_per_wait = 1024;

struct Connection {
    Connection(int number, Service service) : socket(number), session(service) {}

    Descriptor socket;
    std::uint32_t interest = EPOLLIN;
    Buffer input;
    Session session;
    std::list<Connection>::iterator place;
};

/// One thread and its epoll.
class Loop {
public:
    Loop(std::deque<Loop>& loops, Service service) : loops_(loops), service_(service) {
        control(EPOLL_CTL_ADD, stop_.get(), EPOLLIN, &stop_);
    }

    void accept_on(int socket, Transport) {
        listener_ = socket;
        control(EPOLL_CTL_ADD, listener_, EPOLLIN, &listener_);
    }

    void echo_on(int socket) {
        listener_ = socket;
        datagrams_ = true;
        control(EPOLL_CTL_ADD, listener_, EPOLLIN | EPOLLEXCLUSIVE, &listener_);
    }

    void run() {
        std::array<epoll_event, events_per_wait> events{};
        for (;;) {
            const int timeout_ms = paused_ ? static_cast<int>(accept_pause.count()) : -1;
            const int ready = call(::epoll_wait(epoll_.get(), events.data(), events_per_wait, timeout_ms));
            turns.add();
            if (std::exchange(paused_, false)) watch(listener_, EPOLLIN, &listener_);
            for (int index = 0; index < ready; ++index) {
                void* const source = events[index].data.ptr;
                if (source == &stop_) return;
                if (source != &listener_) {
                    serve(*static_cast<Connection*>(source));
                } else if (datagrams_) {
                    echo_datagrams();
                } else {
                    accept();
                }
            }
        }
    }

    void stop() { ::eventfd_write(stop_.get(), 1); }

    Tally turns;
    Tally syscalls;

private:
    template <class Result>
    Result call(Result result) {
        syscalls.add();
        return result;
    }

    void control(int operation, int socket, std::uint32_t interest, void* source) {
        epoll_event event{.events = interest, .data = {.ptr = source}};
        checked(::epoll_ctl(epoll_.get(), operation, socket, &event), "epoll_ctl");
    }

    void watch(int socket, std::uint32_t interest, void* source) {
        control(EPOLL_CTL_MOD, socket, interest, source);
        syscalls.add();
    }

    void accept() {
        for (int taken = 0; taken < events_per_wait; ++taken) {
            const int socket = call(::accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
            if (socket < 0) {
                paused_ = is_exhaustion(errno);
                if (paused_) watch(listener_, 0, &listener_);
                return;
            }
            loops_[accepted_++ % loops_.size()].adopt(socket);
            syscalls.add();
        }
    }

    /// Called by the accepting thread.
    void adopt(int socket) {
        const std::scoped_lock lock(connections_mutex_);
        Connection& connection = connections_.emplace_front(socket, service_);
        connection.place = connections_.begin();
        control(EPOLL_CTL_ADD, socket, EPOLLIN, &connection);
    }

    void serve(Connection& connection) {
        const bool open = (connection.interest != EPOLLIN || read(connection)) && write(connection);
        if (open) return;
        const std::scoped_lock lock(connections_mutex_);
        connections_.erase(connection.place);
        syscalls.add();
    }

    bool read(Connection& connection) {
        const auto space = connection.input.space();
        const ssize_t count = call(::recv(connection.socket.get(), space.data(), space.size(), 0));
        if (count <= 0) return count < 0 && errno == EAGAIN;
        connection.session.received({space.data(), static_cast<std::size_t>(count)});
        return true;
    }

    bool write(Connection& connection) {
        Session& session = connection.session;
        for (auto bytes = session.output(); !bytes.empty(); bytes = session.output()) {
            const ssize_t count =
                call(::send(connection.socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
            if (count < 0) return errno == EAGAIN && wait_for(connection, EPOLLOUT);
            session.sent(static_cast<std::size_t>(count));
        }
        connection.input.release();
        return !session.finished() && wait_for(connection, EPOLLIN);
    }

    bool wait_for(Connection& connection, std::uint32_t interest) {
        if (std::exchange(connection.interest, interest) != interest) {
            watch(connection.socket.get(), interest, &connection);
        }
        return true;
    }

    void echo_datagrams() {
        Buffer buffer;
        const auto space = buffer.space();
        for (int taken = 0; taken < events_per_wait; ++taken) {
            SocketAddress sender;
            const ssize_t count =
                call(::recvfrom(listener_, space.data(), space.size(), 0, sender.get(), &sender.length));
            if (count < 0) return;
            call(::sendto(listener_, space.data(), static_cast<std::size_t>(count), 0, sender.get(),
                          sender.length));
        }
    }

    std::deque<Loop>& loops_;
    Service service_;
    Descriptor epoll_{checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")};
    Descriptor stop_{checked(::eventfd(0, EFD_CLOEXEC), "eventfd")};
    int listener_ = -1;
    bool datagrams_ = false;
    bool paused_ = false;
    std::size_t accepted_ = 0;
    std::mutex connections_mutex_;  ///< Taken when a connection begins or ends, never for a request.
    std::list<Connection> connections_;
};

}  // namespace

Backend bare_epoll() {
    return {.name = "bare-epoll",
            .kind = Backend::Kind::floor,
            .summary = "the least code that serves on epoll, with no runtime",
            .unsupported = Coverage{.udp = true},
            .serve = start<LoopServer<Loop>>};
}

}  // namespace harness::peers
