#pragma once

#include <string>
#include <vector>

#include "harness/plan/params.hpp"
#include "unpark/stream.hpp"
#include "unpark/udp.hpp"

namespace harness::load {

/// The server's address, for one thread. A failure is a std::runtime_error that names it and the cause.
class Target {
public:
    Target(std::string name, Transport transport);

    /// Comes before any connection, so that no lookup is ever timed.
    unpark::Task<> resolve();
    unpark::Task<unpark::Stream> connect();
    [[nodiscard]] unpark::UdpSocket connect_udp() const;
    /// Whether it is a Unix socket or a loopback address.
    [[nodiscard]] bool is_local() const;

private:
    [[noreturn]] void fail(unpark::Error error) const;

    std::string name_;
    Transport transport_;
    std::vector<unpark::Address> addresses_;
    std::size_t preferred_ = 0;  ///< The address that last accepted.
};

}  // namespace harness::load
