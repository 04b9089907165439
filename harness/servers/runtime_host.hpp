#pragma once

#include <string>
#include <thread>

#include "harness/servers/backend.hpp"
#include "harness/servers/descriptor.hpp"
#include "harness/workloads/session/session.hpp"
#include "unpark/runtime.hpp"
#include "unpark/stream.hpp"
#include "unpark/time.hpp"
#include "unpark/udp.hpp"

namespace harness {

/// How a server on our runtime is written: as coroutines or as fibers.
struct ServerStyle {
    unpark::Task<> (*accept_connections)(unpark::Listener, Service);
    unpark::Task<> (*echo_datagrams)(unpark::UdpSocket);
};

/// Runs a server's tasks on the runtime that its case asks for.
class RuntimeHost final : public Server {
public:
    RuntimeHost(const std::string& driver, const ServerConfig& config, ServerStyle style);
    ~RuntimeHost() override;

    [[nodiscard]] LoopCounts counts() const override;

private:
    Descriptor socket_;
    unpark::Timer stop_;
    unpark::Runtime runtime_;
    std::jthread thread_;
};

/// Why no runtime can be built on this Driver, as a Backend::unavailable.
std::optional<std::string> driver_refusal(const std::string& driver);

}  // namespace harness
