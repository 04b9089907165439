#include "harness/peers/executable.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <stdexcept>

#include "harness/plan/values.hpp"
#include "harness/servers/process.hpp"

namespace harness::peers {
namespace {

constexpr int inherited_socket = 3;

}  // namespace

std::filesystem::path find_executable(std::string_view name) {
    const auto beside = std::filesystem::path(own_executable()).parent_path();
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
            name_of(params.transport),
            std::to_string(params.threads),
            std::to_string(params.reply_size.at(0).bytes)};
}

ServerConfig read_server_command(const std::vector<std::string>& arguments) {
    constexpr std::size_t words = 6;
    if (arguments.size() != words || arguments[1] != "serve")
        throw std::invalid_argument("only `unpark` starts this program");
    Params params;
    params.transport = static_cast<Transport>(parse_choice(arguments[3], names_of(params.transport)));
    params.threads = std::stoul(arguments[4]);
    params.reply_size = {{std::stoul(arguments[5])}};
    return {arguments[2], params, inherited_socket};
}

}  // namespace harness::peers
