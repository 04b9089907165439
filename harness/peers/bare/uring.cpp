// The io_uring floor: multishot accept and receive, provided buffers, and one system call for each turn.

#include <fmt/format.h>
#include <poll.h>

#include <bit>
#include <list>
#include <system_error>

#include "harness/peers/bare/ring.hpp"
#include "harness/peers/loop_server.hpp"
#include "harness/peers/mailbox.hpp"
#include "harness/peers/peers.hpp"

namespace harness::peers {
namespace {

/// Receiving stops while a connection holds this many buffers.
constexpr std::size_t max_chunks = 16;

/// In the low bits of a request's user data. The rest is the Connection, if there is one.
enum class Request : std::uint8_t { ignored, receive, send, accept, pause, mail };
constexpr std::uintptr_t request_mask = 7;

struct Chunk {
    Buffer buffer;
    std::size_t size = 0;
};

struct Connection {
    Connection(Descriptor accepted, Service service) : socket(std::move(accepted)), session(service) {}

    Descriptor socket;
    bool receiving = false;
    bool cancelling = false;
    bool sending = false;
    bool at_end = false;        ///< Nothing more will be received.
    bool broken = false;        ///< Nothing more will be sent.
    std::vector<Chunk> chunks;  ///< The session is working on the first.
    Session session;
    std::list<Connection>::iterator place;
};

class Loop {
public:
    Loop(std::deque<Loop>& loops, Service service) : loops_(loops), service_(service) {}

    void accept_on(int socket, Transport) { listener_ = socket; }

    void run() {
        ring_.claim();
        await_mail();
        if (listener_ >= 0) accept();
        while (!stopping_ || in_flight_ > 0) {
            ring_.turn([this](const io_uring_cqe& completion) { complete(completion); });
            turns.add();
        }
    }

    void stop() { mailbox_.stop(); }

    Tally turns;
    Tally syscalls;

private:
    static std::uint64_t user_data(Request request, Connection* connection) {
        return std::bit_cast<std::uintptr_t>(connection) | static_cast<std::uintptr_t>(request);
    }

    template <class Prepare, class... Arguments>
    io_uring_sqe* submit(Request request, Connection* connection, Prepare prepare, Arguments... arguments) {
        io_uring_sqe* entry = ring_.entry();
        prepare(entry, arguments...);
        entry->user_data = user_data(request, connection);
        ++in_flight_;
        return entry;
    }

    void complete(const io_uring_cqe& completion) {
        const bool last = (completion.flags & IORING_CQE_F_MORE) == 0;
        if (last) --in_flight_;
        auto* connection = std::bit_cast<Connection*>(std::uintptr_t{completion.user_data} & ~request_mask);
        switch (static_cast<Request>(completion.user_data & request_mask)) {
        case Request::receive:
            return received(*connection, completion, last);
        case Request::send:
            return sent(*connection, completion.res);
        case Request::accept:
            return accepted(completion.res, last);
        case Request::pause:
            return accept();
        case Request::mail:
            return read_mail();
        case Request::ignored:
            return;
        }
    }

    void await_mail() { submit(Request::mail, nullptr, io_uring_prep_poll_add, mailbox_.bell(), POLLIN); }

    void read_mail() {
        for (Descriptor& socket : mailbox_.collect()) adopt(std::move(socket));
        syscalls.add();
        if (!mailbox_.stopped()) return await_mail();
        stopping_ = true;
        submit(Request::ignored, nullptr, io_uring_prep_cancel64, 0, IORING_ASYNC_CANCEL_ANY);
    }

    void accept() {
        if (stopping_) return;
        submit(Request::accept, nullptr, io_uring_prep_multishot_accept, listener_, nullptr, nullptr,
               SOCK_CLOEXEC);
    }

    void accepted(int result, bool last) {
        if (result >= 0) deal(Descriptor(result));
        if (!last) return;
        if (!is_exhaustion(-result)) return accept();
        submit(Request::pause, nullptr, io_uring_prep_timeout, &pause_, 0, 0);
    }

    void deal(Descriptor socket) {
        Loop& loop = loops_[accepted_++ % loops_.size()];
        if (&loop == this) return adopt(std::move(socket));
        loop.mailbox_.send(std::move(socket));
        syscalls.add();
    }

    void adopt(Descriptor socket) {
        Connection& connection = connections_.emplace_front(std::move(socket), service_);
        connection.place = connections_.begin();
        advance(connection);
    }

    void received(Connection& connection, const io_uring_cqe& completion, bool last) {
        if (last) connection.receiving = connection.cancelling = false;
        const int result = completion.res;
        if ((completion.flags & IORING_CQE_F_BUFFER) != 0) {
            Buffer buffer = ring_.take_buffer(completion);
            if (result > 0)
                connection.chunks.push_back({std::move(buffer), static_cast<std::size_t>(result)});
            if (result > 0 && connection.chunks.size() == 1) begin_chunk(connection);
        }
        if (result <= 0 && result != -ENOBUFS && result != -ECANCELED) connection.at_end = true;
        advance(connection);
    }

    void sent(Connection& connection, int result) {
        connection.sending = false;
        if (result < 0) connection.broken = true;
        if (result > 0) connection.session.sent(static_cast<std::size_t>(result));
        advance(connection);
    }

    static void begin_chunk(Connection& connection) {
        Chunk& chunk = connection.chunks.front();
        connection.session.received({chunk.buffer.space().data(), chunk.size});
    }

    /// Starts or cancels whatever the connection's state calls for.
    void advance(Connection& connection) {
        if (stopping_) return;
        if (!connection.sending && !connection.broken) send(connection);
        const bool open = !connection.at_end && !connection.broken;
        const bool wanted = open && connection.chunks.size() < max_chunks;
        if (wanted && !connection.receiving) receive(connection);
        if (!wanted && connection.receiving && !std::exchange(connection.cancelling, true)) {
            submit(Request::ignored, nullptr, io_uring_prep_cancel64,
                   user_data(Request::receive, &connection), 0);
        }
        if (open || connection.receiving || connection.sending) return;
        submit(Request::ignored, nullptr, io_uring_prep_close, connection.socket.release());
        connections_.erase(connection.place);
    }

    void receive(Connection& connection) {
        io_uring_sqe* entry = submit(Request::receive, &connection, io_uring_prep_recv_multishot,
                                     connection.socket.get(), nullptr, 0, 0);
        entry->flags |= IOSQE_BUFFER_SELECT;
        entry->buf_group = Ring::buffer_group;
        connection.receiving = true;
    }

    void send(Connection& connection) {
        while (!connection.chunks.empty()) {
            if (const auto bytes = connection.session.output(); !bytes.empty()) {
                submit(Request::send, &connection, io_uring_prep_send, connection.socket.get(), bytes.data(),
                       bytes.size(), MSG_NOSIGNAL);
                connection.sending = true;
                return;
            }
            connection.broken = connection.session.finished();
            if (connection.broken) return;
            connection.chunks.erase(connection.chunks.begin());
            if (!connection.chunks.empty()) begin_chunk(connection);
        }
    }

    std::deque<Loop>& loops_;
    Service service_;
    Mailbox mailbox_;
    int listener_ = -1;
    __kernel_timespec pause_{.tv_sec = 0, .tv_nsec = std::chrono::nanoseconds(accept_pause).count()};
    std::size_t accepted_ = 0;
    std::size_t in_flight_ = 0;
    bool stopping_ = false;
    std::list<Connection> connections_;
    Ring ring_{syscalls};
};

std::optional<std::string> ring_refusal() {
    try {
        Tally syscalls;
        const Ring probe(syscalls);
        return std::nullopt;
    } catch (const std::system_error& error) {
        return fmt::format(
            "{}; it needs Linux 6.1, a seccomp profile that allows io_uring, kernel.io_uring_disabled=0 and "
            "room under `ulimit -l`",
            error.what());
    }
}

}  // namespace

Backend bare_uring() {
    return {.name = "bare-uring",
            .kind = Backend::Kind::floor,
            .summary = "the least code that serves on io_uring, with no runtime",
            .version = liburing_version(),
            .unavailable = ring_refusal,
            .unsupported = Coverage{},
            .serve = start<LoopServer<Loop>>};
}

}  // namespace harness::peers
