#include "harness/load/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "unpark/spawn.hpp"

namespace harness::load {
namespace {

std::string_view remedy_for(unpark::Error error) {
    if (error == std::errc::too_many_files_open) return " (raise the descriptor limit: ulimit -n)";
    if (error == std::errc::address_not_available) return " (out of ports? see net.ipv4.ip_local_port_range)";
    return "";
}

}  // namespace

Target::Target(std::string name, Transport transport) : name_(std::move(name)), transport_(transport) {}

unpark::Task<> Target::resolve() {
    const bool bare_file_name = transport_ == Transport::unix_socket && !name_.starts_with('@') &&
                                name_.find('/') == std::string::npos;
    auto lookup = unpark::resolve(bare_file_name ? "./" + name_ : name_);
    auto found = co_await lookup;
    if (!found) fail(found.error());
    addresses_ = std::move(*found);
    // UDP cannot try them in turn, and a server on `localhost` is far more often on IPv4.
    std::ranges::rotate(addresses_, std::ranges::find(addresses_, AF_INET, &unpark::Address::family));
}

unpark::Task<unpark::Stream> Target::connect() {
    const std::size_t first = preferred_;
    unpark::Error error;
    for (std::size_t tried = 0; tried < addresses_.size(); ++tried) {
        const std::size_t index = (first + tried) % addresses_.size();
        auto stream = co_await unpark::Stream::connect(addresses_[index]);
        if (stream) {
            preferred_ = index;
            co_return std::move(*stream);
        }
        if (!error) error = stream.error();
    }
    fail(error);
}

unpark::UdpSocket Target::connect_udp() const {
    auto socket = unpark::UdpSocket::connect(addresses_.front());
    if (!socket) fail(socket.error());
    return std::move(*socket);
}

bool Target::is_local() const {
    const unpark::Address& address = addresses_[preferred_];
    const std::string text = address.to_string();
    return address.family() == AF_UNIX || text.starts_with("127.") || text.starts_with("[::1]");
}

void Target::fail(unpark::Error error) const {
    if (unpark::is_cancelled()) throw unpark::Cancelled();
    throw std::runtime_error(
        fmt::format("cannot connect to {}: {}{}", name_, error.message(), remedy_for(error)));
}

}  // namespace harness::load
