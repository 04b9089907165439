#pragma once

// What the back ends' servers and registry entries have in common.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/servers/backend.hpp"
#include "harness/servers/descriptor.hpp"

namespace harness {

/// Each as a Backend::version.
std::string boost_version();
std::optional<std::string> liburing_version();

/// How long a server stops accepting when it has run out of descriptors or memory.
inline constexpr std::chrono::milliseconds accept_pause{20};

/// Whether an accept that failed with this errno would fail again at once.
bool is_exhaustion(int error);

void make_nonblocking(int descriptor);

/// For a library that closes what it is given.
Descriptor duplicate(int descriptor);

/// A count that one thread raises, without a locked instruction, and that any thread reads.
class Tally {
public:
    void add() { count_.store(get() + 1, std::memory_order_relaxed); }
    [[nodiscard]] std::uint64_t get() const { return count_.load(std::memory_order_relaxed); }

private:
    std::atomic<std::uint64_t> count_ = 0;
};

/// The cases that a back end has a counterpart for, as a Backend::unsupported.
struct Coverage {
    std::vector<std::string> network{"echo", "rpc", "http", "stream", "churn"};
    std::vector<std::string> in_process{};
    std::vector<std::string> one_thread_only{};  ///< Those of `in_process` that cannot use `--threads`.
    bool udp = false;
    bool policies = false;

    std::optional<std::string> operator()(const Workload& workload, const Params& params) const;
};

/// A Backend::serve.
template <class Kind>
std::unique_ptr<Server> start(const ServerConfig& config) {
    return std::make_unique<Kind>(config);
}

}  // namespace harness
