#pragma once

// Peers that are programs of their own.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/servers/backend.hpp"

namespace harness::peers {

/// Looks beside the running program, as in the build tree, then in ../libexec/unpark, as when installed.
/// Throws if it is in neither.
std::filesystem::path find_executable(std::string_view name);

/// What find_executable() would throw, as a Backend::unavailable.
std::optional<std::string> missing_executable(std::string_view name);

/// `PROGRAM serve WORKLOAD tcp|unix|udp THREADS REPLY_SIZE`, with the socket at descriptor 3.
std::vector<std::string> server_command(std::string_view name, const ServerConfig& config);
ServerConfig read_server_command(const std::vector<std::string>& arguments);

}  // namespace harness::peers
