#pragma once

// The server of both `threads` and `fibers`: plain loops whose calls return when they are done. The two
// differ only in what waits meanwhile.

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "harness/workloads/session/session.hpp"

namespace harness::blocking_style {

/// `receive()` gives bytes that last until the next call, and none at the end. `write_all()` tells if it did.
template <class Connection>
void converse(Connection connection, Service service) {
    Session session(service);
    while (!session.finished()) {
        const std::string_view input = connection.receive();
        if (input.empty()) return;
        session.received(input);
        for (auto bytes = session.output(); !bytes.empty(); bytes = session.output()) {
            if (!connection.write_all(bytes)) return;
            session.sent(bytes.size());
        }
    }
}

/// `accept()` gives no connection once the server stops. `spawn()` runs a call concurrently.
template <class Acceptor>
void accept_connections(Acceptor& acceptor, Service service) {
    while (auto connection = acceptor.accept()) {
        acceptor.spawn(converse<typename Acceptor::Connection>, std::move(*connection), service);
    }
}

/// `receive()` gives no size once the server stops. `reply()` goes to the last sender.
template <class Socket>
void echo_datagrams(Socket socket) {
    Buffer buffer;
    const auto space = std::as_writable_bytes(buffer.space());
    while (const std::optional<std::size_t> size = socket.receive(space)) socket.reply(space.first(*size));
}

}  // namespace harness::blocking_style
