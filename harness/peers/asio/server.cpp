// Asio as its maintainers advise: an io_context for each thread, with locking off, and concrete executors.
// Each handler owns its connection and Asio recycles the handlers' memory, so a request allocates nothing.

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/datagram_protocol.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "harness/peers/asio/asio.hpp"
#include "harness/peers/loop_server.hpp"
#include "harness/peers/mailbox.hpp"

namespace harness::peers::native_asio {
namespace {

namespace asio = boost::asio;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Streams = asio::generic::stream_protocol;
using Datagrams = asio::generic::datagram_protocol;
using Socket = asio::basic_stream_socket<Streams, Executor>;

/// Asio looks at the family only to open a socket or set its options, and these come ready.
const Streams any_stream(AF_UNSPEC, 0);

struct Connection {
    Connection(Socket accepted, Service service) : socket(std::move(accepted)), session(service) {}

    Socket socket;
    Buffer input;
    Session session;
};

void write(std::unique_ptr<Connection> connection);

void read(std::unique_ptr<Connection> connection) {
    Socket& socket = connection->socket;
    const auto space = connection->input.space();
    socket.async_read_some(asio::buffer(space.data(), space.size()),
                           [connection = std::move(connection)](error_code error, std::size_t count) mutable {
                               if (error) return;
                               connection->session.received({connection->input.space().data(), count});
                               write(std::move(connection));
                           });
}

void write(std::unique_ptr<Connection> connection) {
    const std::string_view bytes = connection->session.output();
    if (bytes.empty()) {
        if (!connection->session.finished()) read(std::move(connection));
        return;
    }
    Socket& socket = connection->socket;
    socket.async_write_some(asio::buffer(bytes), [connection = std::move(connection)](
                                                     error_code error, std::size_t count) mutable {
        if (error) return;
        connection->session.sent(count);
        write(std::move(connection));
    });
}

class Loop {
public:
    Loop(std::deque<Loop>& loops, Service service) : loops_(loops), service_(service) { await_mail(); }

    void accept_on(int socket, Transport) {
        acceptor_.assign(any_stream, duplicate(socket).release());
        accept();
    }

    void echo_on(int socket) {
        datagrams_.assign(Datagrams(AF_UNSPEC, 0), duplicate(socket).release());
        receive_datagram();
    }

    void run() { context_.run(); }
    void stop() { mailbox_.stop(); }

private:
    void accept() {
        acceptor_.async_accept([this](error_code error, Socket socket) {
            if (!error) deal(std::move(socket));
            if (!is_exhaustion(error.value())) return accept();
            pause_.expires_after(accept_pause);
            pause_.async_wait([this](error_code) { accept(); });
        });
    }

    void deal(Socket socket) {
        Loop& loop = loops_[accepted_++ % loops_.size()];
        if (&loop == this) return read(std::make_unique<Connection>(std::move(socket), service_));
        loop.mailbox_.send(Descriptor(socket.release()));
    }

    void await_mail() {
        bell_.async_wait(asio::posix::descriptor_base::wait_read, [this](error_code) {
            for (Descriptor& descriptor : mailbox_.collect()) {
                Socket socket(context_.get_executor(), any_stream, descriptor.release());
                read(std::make_unique<Connection>(std::move(socket), service_));
            }
            if (mailbox_.stopped()) return context_.stop();
            await_mail();
        });
    }

    void receive_datagram() {
        const asio::mutable_buffer space(datagram_.space().data(), buffer_bytes);
        datagrams_.async_receive_from(space, sender_, [this, space](error_code error, std::size_t count) {
            if (error) return receive_datagram();
            datagrams_.async_send_to(asio::buffer(space.data(), count), sender_,
                                     [this](error_code, std::size_t) { receive_datagram(); });
        });
    }

    std::deque<Loop>& loops_;
    Service service_;
    Mailbox mailbox_;
    Buffer datagram_;
    Datagrams::endpoint sender_;
    std::size_t accepted_ = 0;
    asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};
    asio::posix::stream_descriptor bell_{context_, duplicate(mailbox_.bell()).release()};
    asio::basic_socket_acceptor<Streams, Executor> acceptor_{context_};
    asio::basic_datagram_socket<Datagrams, Executor> datagrams_{context_};
    asio::steady_timer pause_{context_};
};

}  // namespace

std::unique_ptr<Server> serve(const ServerConfig& config) { return start<LoopServer<Loop>>(config); }

}  // namespace harness::peers::native_asio
