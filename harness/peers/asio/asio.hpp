#pragma once

#include <memory>

#include "harness/servers/backend.hpp"

namespace harness::peers::native_asio {

std::unique_ptr<Server> serve(const ServerConfig& config);
std::unique_ptr<InProcess> in_process(const Workload& workload, const Params& params);

}  // namespace harness::peers::native_asio
