#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "unpark/task.hpp"

namespace unpark {

/// An IPv4, IPv6 or Unix socket address.
class Address {
public:
    Address() = default;
    Address(const sockaddr* address, socklen_t size);

    /// `127.0.0.1:80`, `[::1]:80`, a path with a slash in it, or an abstract `@name`. It looks up no names.
    static Result<Address> parse(std::string_view text);

    [[nodiscard]] int family() const { return storage_.ss_family; }
    /// Zero for a Unix socket.
    [[nodiscard]] std::uint16_t port() const;
    /// In the form that parse() takes.
    [[nodiscard]] std::string to_string() const;
    [[nodiscard]] const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage_); }
    [[nodiscard]] socklen_t size() const { return size_; }

    bool operator==(const Address& other) const;

private:
    sockaddr_storage storage_{};
    socklen_t size_ = 0;
};

/// The addresses of `host:port`, or of anything that Address::parse() takes. Names are looked up on the
/// blocking pool, so a cancel waits for a lookup that has begun.
Task<Result<std::vector<Address>>> resolve(std::string text);

}  // namespace unpark
