#include "harness/peers/executable.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace harness::peers {
namespace {

/// In the order of Transport.
constexpr std::array<std::string_view, 3> transport_names{"tcp", "unix", "udp"};
constexpr int inherited_socket = 3;

}  // namespace

std::filesystem::path find_executable(std::string_view name) {
    const auto beside = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    const auto installed = beside.parent_path() / "libexec/unpark";
    for (const auto& folder : {beside, installed}) {
        if (::access((folder / name).c_str(), X_OK) == 0) return folder / name;
    }
    throw std::runtime_error(fmt::format("{} is in neither {} nor {}; build or install all targets", name,
                                         beside.string(), installed.string()));
}

std::optional<std::string> missing_executable(std::string_view name) {
    try {
        find_executable(name);
        return std::nullopt;
    } catch (const std::runtime_error& error) {
        return error.what();
    }
}

std::vector<std::string> server_command(std::string_view name, const ServerConfig& config) {
    const Params& params = config.params;
    return {find_executable(name),
            "serve",
            config.workload,
            std::string(transport_names.at(static_cast<std::size_t>(params.transport))),
            std::to_string(params.threads),
            std::to_string(params.reply_size.at(0).bytes)};
}

ServerConfig read_server_command(const std::vector<std::string>& arguments) {
    const bool complete = arguments.size() == 6 && arguments[1] == "serve";
    const auto* transport = std::ranges::find(transport_names, complete ? arguments[3] : "");
    if (transport == transport_names.end()) throw std::invalid_argument("only `unpark` starts this program");
    Params params;
    params.transport = static_cast<Transport>(transport - transport_names.begin());
    params.threads = std::stoul(arguments[4]);
    params.reply_size = {{std::stoul(arguments[5])}};
    return {arguments[2], params, inherited_socket};
}

}  // namespace harness::peers
