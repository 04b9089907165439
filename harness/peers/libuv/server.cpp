// libuv as its maintainers advise: a read buffer only while it is needed, uv_try_write first, and no reading
// while a write is queued.

#include <fcntl.h>

#include <csignal>
#include <limits>
#include <list>

#include "harness/peers/libuv/libuv.hpp"
#include "harness/peers/loop_server.hpp"
#include "harness/peers/mailbox.hpp"

namespace harness::peers::uv {
namespace {

union Stream {
    uv_stream_t stream;
    uv_tcp_t tcp;
    uv_pipe_t pipe;
};

uv_buf_t buffer_of(std::span<const char> bytes) {
    return uv_buf_init(const_cast<char*>(bytes.data()), bytes.size());  // NOLINT: writes only read it.
}

class Connection {
public:
    Connection(std::list<Connection>& all, Service service) : all_(all), session_(service) {}

    Stream socket{};
    std::list<Connection>::iterator place;

    void read() {
        uv_read_start(
            &socket.stream,
            [](uv_handle_t* handle, std::size_t, uv_buf_t* buffer) {
                *buffer = buffer_of(owner<Connection>(handle).input_.space());
            },
            [](uv_stream_t* stream, ssize_t count, const uv_buf_t* buffer) {
                auto& self = owner<Connection>(stream);
                if (count < 0) return self.close();
                self.session_.received({buffer->base, static_cast<std::size_t>(count)});
                if (!self.flush()) uv_read_stop(stream);
            });
    }

    void close() {
        if (uv_is_closing(as<uv_handle_t>(socket)) != 0) return;
        uv_close(as<uv_handle_t>(socket), [](uv_handle_t* handle) {
            auto& self = owner<Connection>(handle);
            self.all_.erase(self.place);
        });
    }

private:
    /// Whether everything is written and the connection is ready for more.
    bool flush() {
        for (auto bytes = session_.output(); !bytes.empty(); bytes = session_.output()) {
            const uv_buf_t buffer = buffer_of(bytes);
            const int count = uv_try_write(&socket.stream, &buffer, 1);
            if (count < 0) {
                if (count != UV_EAGAIN || !queue(buffer)) close();
                return false;
            }
            session_.sent(static_cast<std::size_t>(count));
        }
        input_.release();
        if (session_.finished()) close();
        return !session_.finished();
    }

    bool queue(uv_buf_t buffer) {
        if (!write_) write_ = std::make_unique<uv_write_t>();
        return 0 == uv_write(write_.get(), &socket.stream, &buffer, 1, [](uv_write_t* write, int status) {
                   auto& self = owner<Connection>(write->handle);
                   if (status < 0) return self.close();
                   self.session_.sent(self.session_.output().size());
                   if (self.flush()) self.read();
               });
    }

    std::list<Connection>& all_;
    Buffer input_;
    Session session_;
    std::unique_ptr<uv_write_t> write_;
};

class Loop {
public:
    Loop(std::deque<Loop>& loops, Service service) : loops_(loops), service_(service) {
        loop_.get()->data = this;
        check(uv_poll_init(loop_.get(), &mail_, mailbox_.bell()), "uv_poll_init");
        uv_poll_start(&mail_, UV_READABLE,
                      [](uv_poll_t* mail, int, int) { owner<Loop>(mail->loop).read_mail(); });
    }

    void accept_on(int socket, Transport transport) {
        for (Loop& loop : loops_) loop.transport_ = transport;
        initialise(listener_);
        check(open(listener_, duplicate(socket)), "cannot adopt the listener");
        const auto on_connection = [](uv_stream_t* listener, int status) {
            if (status == 0) owner<Loop>(listener->loop).accept();
        };
        check(uv_listen(&listener_.stream, std::numeric_limits<int>::max(), on_connection), "uv_listen");
    }

    void echo_on(int socket) {
        uv_udp_init(loop_.get(), &datagrams_);
        check(uv_udp_open(&datagrams_, duplicate(socket).release()), "uv_udp_open");
        uv_udp_recv_start(
            &datagrams_,
            [](uv_handle_t* handle, std::size_t, uv_buf_t* buffer) {
                *buffer = buffer_of(owner<Loop>(handle->loop).datagram_.space());
            },
            [](uv_udp_t* handle, ssize_t count, const uv_buf_t* buffer, const sockaddr* sender, unsigned) {
                if (count < 0 || sender == nullptr) return;
                const uv_buf_t reply = uv_buf_init(buffer->base, count);
                uv_udp_try_send(handle, &reply, 1, sender);
            });
    }

    void run() { loop_.run(); }
    void stop() { mailbox_.stop(); }

private:
    void initialise(Stream& socket) {
        if (transport_ == Transport::tcp) uv_tcp_init(loop_.get(), &socket.tcp);
        if (transport_ == Transport::unix_socket) uv_pipe_init(loop_.get(), &socket.pipe, 0);
    }

    int open(Stream& socket, Descriptor descriptor) const {
        const int result = transport_ == Transport::tcp ? uv_tcp_open(&socket.tcp, descriptor.get())
                                                        : uv_pipe_open(&socket.pipe, descriptor.get());
        if (result == 0) descriptor.release();
        return result;
    }

    Connection& add_connection() {
        Connection& connection = connections_.emplace_front(connections_, service_);
        connection.place = connections_.begin();
        initialise(connection.socket);
        connection.socket.stream.data = &connection;
        return connection;
    }

    void accept() {
        Connection& connection = add_connection();
        if (uv_accept(&listener_.stream, &connection.socket.stream) != 0) return connection.close();
        Loop& loop = loops_[accepted_++ % loops_.size()];
        if (&loop == this) return connection.read();

        // A handle cannot change loops, but its descriptor can.
        uv_os_fd_t socket = -1;
        uv_fileno(as<uv_handle_t>(connection.socket), &socket);
        Descriptor copy(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
        if (copy.get() >= 0) loop.mailbox_.send(std::move(copy));
        connection.close();
    }

    void read_mail() {
        for (Descriptor& socket : mailbox_.collect()) {
            Connection& connection = add_connection();
            if (open(connection.socket, std::move(socket)) == 0) {
                connection.read();
            } else {
                connection.close();
            }
        }
        if (mailbox_.stopped()) uv_stop(loop_.get());
    }

    std::deque<Loop>& loops_;
    Service service_;
    Transport transport_ = Transport::tcp;
    Mailbox mailbox_;
    uv_poll_t mail_{};
    Stream listener_{};
    uv_udp_t datagrams_{};
    Buffer datagram_;
    std::size_t accepted_ = 0;
    std::list<Connection> connections_;
    EventLoop loop_;
};

}  // namespace

std::unique_ptr<Server> serve(const ServerConfig& config) {
    std::signal(SIGPIPE, SIG_IGN);  // libuv writes without MSG_NOSIGNAL.
    return start<LoopServer<Loop>>(config);
}

}  // namespace harness::peers::uv
