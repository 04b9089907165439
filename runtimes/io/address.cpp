#include "unpark/address.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "unpark/blocking.hpp"

namespace unpark {
namespace {

constexpr std::size_t path_offset = offsetof(sockaddr_un, sun_path);

bool is_unix(std::string_view text) {
    return text.starts_with('@') || text.find('/') != std::string_view::npos;
}

Result<Address> parse_unix(std::string_view text) {
    sockaddr_un address{AF_UNIX, {}};
    if (text.size() >= sizeof address.sun_path) return errno_error(ENAMETOOLONG);
    text.copy(address.sun_path, text.size());
    const bool is_abstract = text.starts_with('@');
    if (is_abstract) address.sun_path[0] = '\0';
    return Address(reinterpret_cast<sockaddr*>(&address),
                   static_cast<socklen_t>(path_offset + text.size() + (is_abstract ? 0 : 1)));
}

Result<std::vector<Address>> look_up(std::string_view text, int flags) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string_view::npos || text.find('\0') != std::string_view::npos)
        return Errc::bad_address;
    std::string host(text.substr(0, colon));
    const std::string port(text.substr(colon + 1));
    if (host.starts_with('[') && host.ends_with(']')) {
        host = host.substr(1, host.size() - 2);
    } else if (host.find(':') != std::string::npos) {
        return Errc::bad_address;
    }
    std::uint16_t number = 0;
    const auto [end, failure] = std::from_chars(port.data(), port.data() + port.size(), number);
    if (host.empty() || failure != std::errc() || *end != '\0') return Errc::bad_address;

    addrinfo hints{};
    hints.ai_flags = flags | AI_NUMERICSERV;
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* first = nullptr;
    const int status = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &first);
    if (status == EAI_SYSTEM) return errno_error(errno);
    if (status != 0)
        return status == EAI_NONAME || status == EAI_NODATA ? Errc::host_not_found : Errc::lookup_failed;
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(first, ::freeaddrinfo);
    std::vector<Address> addresses;
    for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
        addresses.emplace_back(entry->ai_addr, entry->ai_addrlen);
    }
    return addresses;
}

}  // namespace

Address::Address(const sockaddr* address, socklen_t size)
    : size_(std::min<socklen_t>(size, sizeof storage_)) {
    std::memcpy(&storage_, address, size_);
}

Result<Address> Address::parse(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) return Errc::bad_address;
    if (is_unix(text)) return parse_unix(text);
    const auto addresses = look_up(text, AI_NUMERICHOST);
    if (!addresses) return Errc::bad_address;
    return addresses->front();
}

std::uint16_t Address::port() const {
    if (family() != AF_INET && family() != AF_INET6) return 0;
    std::uint16_t port = 0;  // Both families keep it in the same place.
    std::memcpy(&port, reinterpret_cast<const std::byte*>(&storage_) + offsetof(sockaddr_in, sin_port),
                sizeof port);
    return ntohs(port);
}

std::string Address::to_string() const {
    if (size_ <= path_offset) return "";
    if (family() == AF_UNIX) {
        const std::string path(reinterpret_cast<const char*>(&storage_) + path_offset, size_ - path_offset);
        return path.front() == '\0' ? '@' + path.substr(1) : path.substr(0, path.find('\0'));
    }
    std::array<char, NI_MAXHOST> host{};
    ::getnameinfo(data(), size_, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
    const std::string name = host.data();
    return (family() == AF_INET6 ? '[' + name + ']' : name) + ':' + std::to_string(port());
}

bool Address::operator==(const Address& other) const {
    return size_ == other.size_ && std::memcmp(&storage_, &other.storage_, size_) == 0;
}

Task<Result<std::vector<Address>>> resolve(std::string text) {
    const Result<Address> literal = Address::parse(text);
    if (literal) co_return std::vector<Address>(1, *literal);
    if (is_unix(text)) co_return literal.error();
    co_return co_await run_blocking(look_up, std::string_view(text), 0);
}

}  // namespace unpark
