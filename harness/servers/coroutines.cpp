// The server of every Driver: a task for each connection, on the library's public interface.

#include "harness/servers/runtime_host.hpp"
#include "harness/servers/servers.hpp"
#include "harness/servers/support.hpp"
#include "harness/workloads/in_process/on_runtime.hpp"

namespace harness::servers {
namespace {

unpark::Task<> converse(unpark::Stream stream, Session session) {
    while (!session.finished()) {
        const auto chunk = co_await stream.receive();
        if (!chunk || chunk->empty()) co_return;
        session.received(chunk->text());
        while (!session.output().empty()) {
            auto write = stream.write_all(session.output());
            const auto sent = co_await write;
            if (!sent) co_return;
            session.sent(sent.bytes);
        }
    }
}

unpark::Task<> accept_connections(unpark::Listener listener, Service service) {
    for (;;) {
        auto accepted = co_await listener.accept();
        unpark::spawn(converse(std::move(accepted.value()), Session(service)));
    }
}

unpark::Task<> echo_datagrams(unpark::UdpSocket socket) {
    Buffer buffer;
    const auto space = std::as_writable_bytes(buffer.space());
    for (;;) {
        const auto datagram = co_await socket.receive(space);
        if (!datagram) continue;
        // A reply that cannot be sent is a loss, which the client counts.
        [[maybe_unused]] const auto sent =
            co_await socket.send_to(space.first(datagram->size), datagram->sender);
    }
}

}  // namespace

Backend driver(const std::string& name, std::string summary, std::optional<std::string> version) {
    Coverage everything{.udp = true, .policies = true};
    for (const Workload& workload : workloads()) {
        if (workload.kind == Workload::Kind::in_process) everything.in_process.push_back(workload.name);
    }
    return {
        .name = name,
        .kind = Backend::Kind::driver,
        .summary = std::move(summary),
        .version = std::move(version),
        .unavailable = [name] { return driver_refusal(name); },
        .unsupported = everything,
        .serve =
            [name](const ServerConfig& config) {
                return std::make_unique<RuntimeHost>(name, config,
                                                     ServerStyle{accept_connections, echo_datagrams});
            },
        .in_process = [name](const Workload& workload,
                             const Params& params) { return make_runtime_workload(name, workload, params); }};
}

}  // namespace harness::servers
