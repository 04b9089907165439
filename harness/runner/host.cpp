#include "harness/runner/host.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <array>
#include <bit>
#include <filesystem>

#include "harness/measure/proc.hpp"
#include "harness/report/build_info.hpp"

namespace harness {
namespace {

in_addr_t number_of(const sockaddr& address) { return std::bit_cast<sockaddr_in>(address).sin_addr.s_addr; }

std::string dotted(in_addr_t number) {
    std::array<char, INET_ADDRSTRLEN> text{};
    ::inet_ntop(AF_INET, &number, text.data(), text.size());
    return text.data();
}

std::vector<Interface> list_interfaces() {
    ifaddrs* first = nullptr;
    if (::getifaddrs(&first) != 0) return {};
    std::vector<Interface> interfaces;
    for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
        if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != AF_INET) continue;
        if ((one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) continue;
        const in_addr_t address = number_of(*one->ifa_addr);
        interfaces.push_back({dotted(address), dotted(address & number_of(*one->ifa_netmask))});
    }
    ::freeifaddrs(first);
    return interfaces;
}

}  // namespace

Host describe_host() {
    const std::string machine = read_text("/proc/sys/kernel/random/boot_id").value_or("");
    std::error_code unknown;
    const std::string network =
        machine + std::filesystem::read_symlink("/proc/self/ns/net", unknown).string();
    return {build_info.version, machine, network, allowed_cpus(), cpu_quota(), list_interfaces()};
}

}  // namespace harness
