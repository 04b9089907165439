#pragma once

#include <optional>
#include <string>

#include "harness/servers/backend.hpp"

/// The registry entries of the Drivers and of the other I/O models.
namespace harness::servers {

/// Our runtime on one of unpark::backend_names().
Backend driver(const std::string& name, std::string summary, std::optional<std::string> version = {});
Backend threads();
Backend fibers();

}  // namespace harness::servers
