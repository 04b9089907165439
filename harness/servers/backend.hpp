#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/plan/names.hpp"
#include "harness/plan/params.hpp"
#include "harness/workloads/workload.hpp"

namespace harness {

/// A server of one network workload. Making one starts its threads; destroying it stops and joins them.
class Server {
public:
    virtual ~Server() = default;
    /// Totals since the start. Any thread may ask, and asking wakes no server thread.
    [[nodiscard]] virtual LoopCounts counts() const = 0;
};

struct ServerConfig {
    std::string workload;
    Params params;
    int socket = -1;  ///< Bound, blocking, and listening unless it is UDP. The server owns it.
};

/// One value of `--backend`. Failures to start are exceptions whose text names the cause.
struct Backend {
    enum class Kind : std::uint8_t { driver, model, peer, floor };

    std::string name;
    Kind kind = Kind::driver;
    std::string summary;
    std::optional<std::string> version{};  ///< Of the library that it stands on.
    /// Why it cannot run on this machine or in this build, with the remedy.
    std::function<std::optional<std::string>()> unavailable = [] { return std::nullopt; };
    /// Why it has no counterpart for this case.
    std::function<std::optional<std::string>(const Workload&, const Params&)> unsupported;
    std::function<std::unique_ptr<Server>(const ServerConfig&)> serve{};
    std::function<std::unique_ptr<InProcess>(const Workload&, const Params&)> in_process{};
    /// Set, in place of `serve`, for a peer that is its own executable: the arguments that start it. It
    /// finds ServerConfig::socket at descriptor 3, and ends on SIGTERM.
    std::function<std::vector<std::string>(const ServerConfig&)> command{};
};

inline Names names_of(Backend::Kind /*unused*/) { return {"driver", "model", "peer", "floor"}; }

/// The registry, in the order that `unpark list` shows.
std::span<const Backend> backends();
/// Null for an unknown name.
const Backend* find_backend(std::string_view name);

}  // namespace harness
