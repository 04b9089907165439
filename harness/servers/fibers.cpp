// The blocking-style server, with a fiber for each connection.

#include "harness/servers/blocking_style.hpp"
#include "harness/servers/runtime_host.hpp"
#include "harness/servers/servers.hpp"
#include "harness/servers/support.hpp"
#include "unpark/fiber.hpp"

namespace harness::servers {
namespace {

namespace fiber = unpark::fiber;

constexpr const char* fiber_driver = "epoll";

class FiberConnection {
public:
    explicit FiberConnection(unpark::Stream stream) : stream_(std::move(stream)) {}

    std::string_view receive() {
        chunk_ = {};
        if (auto received = fiber::wait(stream_.receive())) chunk_ = std::move(*received);
        return chunk_.text();
    }

    bool write_all(std::string_view bytes) { return !fiber::wait(stream_.write_all(bytes)).error; }

private:
    unpark::Stream stream_;
    unpark::Chunk chunk_;
};

class FiberAcceptor {
public:
    using Connection = FiberConnection;

    explicit FiberAcceptor(unpark::Listener listener) : listener_(std::move(listener)) {}

    std::optional<Connection> accept() {
        auto accepted = fiber::wait(listener_.accept());
        return Connection(std::move(accepted.value()));
    }

    void spawn(void (*function)(Connection, Service), Connection connection, Service service) {
        // A fiber stays on the worker where it starts, so they are dealt out in turn.
        runtime_.spawn_on(dealt_++ % runtime_.workers(),
                          fiber::task(function, std::move(connection), service));
    }

private:
    unpark::Listener listener_;
    unpark::Handle runtime_ = unpark::Handle::current();
    std::size_t dealt_ = 0;
};

class FiberDatagrams {
public:
    explicit FiberDatagrams(unpark::UdpSocket socket) : socket_(std::move(socket)) {}

    std::optional<std::size_t> receive(std::span<std::byte> space) {
        for (;;) {
            const auto datagram = fiber::wait(socket_.receive(space));
            if (!datagram) continue;
            sender_ = datagram->sender;
            return datagram->size;
        }
    }

    void reply(std::span<const std::byte> bytes) {
        std::ignore = fiber::wait(socket_.send_to(bytes, sender_));
    }

private:
    unpark::UdpSocket socket_;
    unpark::Address sender_;
};

void accept_in_fiber(unpark::Listener listener, Service service) {
    FiberAcceptor acceptor(std::move(listener));
    blocking_style::accept_connections(acceptor, service);
}

std::unique_ptr<Server> serve(const ServerConfig& config) {
    const ServerStyle style{[](unpark::Listener listener, Service service) {
                                return fiber::task(accept_in_fiber, std::move(listener), service);
                            },
                            [](unpark::UdpSocket socket) {
                                return fiber::task(blocking_style::echo_datagrams<FiberDatagrams>,
                                                   FiberDatagrams(std::move(socket)));
                            }};
    return std::make_unique<RuntimeHost>(fiber_driver, config, style);
}

}  // namespace

Backend fibers() {
    return {.name = "fibers",
            .kind = Backend::Kind::model,
            .summary = "blocking-style code, with a Boost.Context fiber for each connection, on epoll",
            .version = boost_version(),
            .unavailable = [] { return driver_refusal(fiber_driver); },
            .unsupported = Coverage{.udp = true, .policies = true},
            .serve = serve};
}

}  // namespace harness::servers
