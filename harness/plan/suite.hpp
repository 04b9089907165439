#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/plan/options.hpp"

namespace harness {

/// A user's own server. `{port}`, `{address}` and `{threads}` in its command are filled in.
struct UserServer {
    std::string name;
    Argv command;
    std::vector<std::string> workloads;
    bool operator==(const UserServer&) const = default;
};

/// What to run, before lists are swept.
struct Suite {
    enum class Origin : std::uint8_t { flags, built_in, file, report };
    /// JSON readers keep whole numbers exact up to here.
    static constexpr std::uint64_t largest_seed = (std::uint64_t{1} << 53U) - 1;

    Origin origin = Origin::flags;
    std::string name;
    std::optional<std::uint64_t> seed;
    std::vector<UserServer> servers;
    std::vector<Settings> entries;
};

}  // namespace harness
