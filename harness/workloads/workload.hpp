#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/measure/histogram.hpp"
#include "harness/plan/params.hpp"

namespace harness {

/// One value of the WORKLOAD argument.
struct Workload {
    enum class Kind : std::uint8_t { network, in_process };

    std::string name;
    Kind kind = Kind::network;
    std::string summary;
    std::vector<std::string> params;  ///< The flags that apply to it, without dashes: "reply-size".
    bool touches_driver = true;       ///< When false, every Driver gives the same result.
    Params defaults;                  ///< The values of the flags that are not given.
};

/// The registry, in the order that `unpark list` shows.
std::span<const Workload> workloads();
/// Null for an unknown name.
const Workload* find_workload(std::string_view name);

/// What a back end counts of itself. Empty where it cannot know.
struct LoopCounts {
    std::optional<std::uint64_t> loop_turns;
    std::optional<std::uint64_t> syscalls;
};

/// An in-process workload on one back end. Making it does the set-up, which is not timed.
class InProcess {
public:
    virtual ~InProcess() = default;
    /// Does about `operations` operations and returns how many it did. A workload that has a latency records
    /// it. Throws when the result is wrong.
    virtual std::uint64_t run(std::uint64_t operations, Histogram& latency) = 0;
    /// Totals since the set-up.
    [[nodiscard]] virtual LoopCounts counts() const { return {}; }
    /// Whether a child process does the work.
    [[nodiscard]] virtual bool is_own_program() const { return false; }
};

}  // namespace harness
